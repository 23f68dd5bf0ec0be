//go:build external && linux

package deploytest

import (
	"regexp"
	"strings"
	"testing"
)

// checkUpdates changes the image while the first pod is down, which a rolling update would reach last.
func checkUpdates(t *testing.T, k *kubernetes) {
	manifest := read(t, deployFile(t, "kubernetes.yml"))
	k.awaitImages("raftlist raftlist raftlist")
	k.report("raftlist-0", "False")
	k.report("raftlist-1", "True")
	k.report("raftlist-2", "True")

	// The manifest must also apply over a StatefulSet that has Kubernetes's own strategy.
	k.apply(regexp.MustCompile(`(?m)^  updateStrategy: .*$`).ReplaceAllString(manifest, ""))
	if strategy := k.get("statefulset/raftlist", "jsonpath={.spec.updateStrategy.type}"); strategy != "RollingUpdate" {
		t.Fatalf("the strategy is %s", strategy)
	}
	k.apply(strings.Replace(manifest, "image: raftlist", "image: new", 1))
	generation := k.get("statefulset/raftlist", "jsonpath={.metadata.generation}")
	k.kubectl("", "wait", "statefulset/raftlist", "--for=jsonpath={.status.observedGeneration}="+generation, "--timeout="+patience.String())
	if ready := k.get("pods", `jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}`); ready != "False True True" {
		t.Fatalf("Kubernetes stopped a pod while another was down; their readiness is %q", ready)
	}

	update := start(t, k.command(deployFile(t, "kubernetes-update.sh"), "queues"))
	for _, step := range []struct{ pod, images string }{
		{"raftlist-0", "new raftlist raftlist"}, {"raftlist-2", "new raftlist new"}, {"raftlist-1", "new new new"},
	} {
		awaitLog(t, update, "replacing "+step.pod+"\nwaiting until all 3 pods are ready")
		k.awaitImages(step.images)
		k.report(step.pod, "True")
	}
	awaitLog(t, update, "all 3 pods are up to date")
	if ended := update.Wait(); !ended.Success() {
		t.Errorf("the update ended with %s", ended)
	}
}
