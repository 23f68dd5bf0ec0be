//go:build external && linux

package deploytest

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"testing"
)

type httpProbe struct {
	HTTPGet struct{ Scheme, Port, Path string }
}

type statefulSet struct {
	Metadata struct{ Name, Namespace string }
	Spec     struct {
		Replicas    int
		ServiceName string
		Template    struct {
			Spec struct {
				SecurityContext struct{ RunAsUser, RunAsGroup int }
				Containers      []podContainer
			}
		}
	}
}

type podContainer struct {
	Env []struct {
		Name, Value string
		ValueFrom   struct{ FieldRef struct{ FieldPath string } }
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                                []struct{ Name, MountPath string }
	StartupProbe, LivenessProbe, ReadinessProbe httpProbe
}

// A real API server admits the manifest, with no kubelet to run it. Then its pods' settings run on hosts.
func TestKubernetesManifest(t *testing.T) {
	t.Parallel()
	k := startKubernetes(t)
	k.apply(read(t, deployFile(t, "kubernetes.yml")))
	get := k.get
	set := decode[statefulSet](t, get("statefulset/raftlist", "json"))

	founding := get("statefulset/raftlist", "jsonpath={.spec.podManagementPolicy}") + " " +
		get("service/"+set.Spec.ServiceName, "jsonpath={.spec.clusterIP} {.spec.publishNotReadyAddresses}")
	if founding != "Parallel None true" {
		t.Errorf("pods must start together and resolve each other before they are ready; got %q", founding)
	}

	var pods []settings
	for ordinal := range set.Spec.Replicas {
		s := set.pod(t, ordinal)
		if want := fmt.Sprintf("%s-%d.%s:", set.Metadata.Name, ordinal, set.Spec.ServiceName); !strings.HasPrefix(s.env["RAFTLIST_PEER_ADVERTISE"], want) {
			t.Fatalf("pod %d is not reached at %s", ordinal, s.env["RAFTLIST_PEER_ADVERTISE"])
		}
		pods = append(pods, s)
	}
	// The last is the pod that raising replicas would make.
	hosts := newHosts(t, append(pods, set.pod(t, len(pods))))
	members, extra := hosts[:len(pods)], hosts[len(pods)]
	checkFounding(t, members)

	if delay := get("statefulset/raftlist", "jsonpath={..lifecycle.preStop.sleep.seconds}"); delay == "" || delay == "0" {
		t.Errorf("a pod must serve until it is out of the service; its delay is %q", delay)
	}
	checkKubernetesRestore(t, k, members)
	checkGrowing(t, members, extra)
	checkUpdates(t, k)
}

func checkGrowing(t *testing.T, members []*host, extra *host) {
	extra.start(nil)
	eventually(t, "the extra pod to stop", func() error {
		if voters := members[0].raftInfo("raft_voters"); voters != fmt.Sprint(len(members)) {
			t.Fatalf("raising replicas made %s voters", voters)
		}
		if extra.process.Running() {
			return errors.New("it runs")
		}
		return nil
	})
	awaitLog(t, extra.process, "--peers does not list")
	extra.start(map[string]string{"RAFTLIST_PEERS": extra.env["RAFTLIST_PEERS"] + "," + extra.env["RAFTLIST_PEER_ADVERTISE"]})
	leaderOf(t, append(members, extra))

	// A member stays one, whatever the list says.
	extra.stop()
	extra.start(nil)
	extra.awaitReady()
}

func (set statefulSet) pod(t *testing.T, ordinal int) settings {
	s, spec := imageSettings(t), set.Spec.Template.Spec
	container := spec.Containers[0]
	s.user = fmt.Sprintf("%d:%d", spec.SecurityContext.RunAsUser, spec.SecurityContext.RunAsGroup)
	fields := map[string]string{"metadata.name": fmt.Sprint(set.Metadata.Name, "-", ordinal), "metadata.namespace": set.Metadata.Namespace}
	var references []string
	for _, variable := range container.Env {
		value := strings.NewReplacer(references...).Replace(variable.Value) + fields[variable.ValueFrom.FieldRef.FieldPath]
		s.env[variable.Name] = value
		references = append(references, "$("+variable.Name+")", value)
	}
	for _, mount := range container.VolumeMounts {
		if mount.Name == "data" {
			s.volume = mount.MountPath
			continue
		}
		for _, file := range []string{"password", "secret", "tls.crt", "tls.key", "ca.crt"} {
			s.secrets[path.Join(mount.MountPath, file)] = file
		}
	}
	ports := map[string]string{}
	for _, port := range container.Ports {
		ports[port.Name] = fmt.Sprint(port.ContainerPort)
	}
	for _, p := range []httpProbe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		s.probes = append(s.probes, probe{p.HTTPGet.Scheme, ports[p.HTTPGet.Port], p.HTTPGet.Path})
	}
	return s
}
