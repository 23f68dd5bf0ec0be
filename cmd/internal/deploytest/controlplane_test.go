//go:build external && linux

package deploytest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// kubernetes is a real API server with the controllers of StatefulSets. It has no kubelet, so its pods never run.
type kubernetes struct {
	t                 *testing.T
	namespace, config string
}

const kubeconfig = `{"apiVersion": "v1", "kind": "Config", "current-context": "test",
"clusters": [{"name": "test", "cluster": {"server": "https://127.0.0.1:6443", "certificate-authority": %q}}],
"users": [{"name": "test", "user": {"token": "admin"}}],
"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}`

func startKubernetes(t *testing.T) *kubernetes {
	namespace, _ := newNetwork(t).addHost(t)
	secrets, dir := makeSecrets(t, "localhost"), t.TempDir()
	k := &kubernetes{t: t, namespace: namespace, config: filepath.Join(dir, "config")}
	cert, key := filepath.Join(secrets, "tls.crt"), filepath.Join(secrets, "tls.key")
	write(t, filepath.Join(dir, "tokens"), "admin,admin,1,system:masters\n", 0o600)
	write(t, k.config, fmt.Sprintf(kubeconfig, filepath.Join(secrets, "ca.crt")), 0o600)
	start(t, inNamespace(namespace, "etcd", "--data-dir", filepath.Join(dir, "etcd")))
	start(t, inNamespace(namespace, "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1",
		"--advertise-address=10.79.0.1", "--service-cluster-ip-range=10.80.0.0/24", "--token-auth-file="+filepath.Join(dir, "tokens"),
		"--tls-cert-file="+cert, "--tls-private-key-file="+key, "--service-account-issuer=test",
		"--service-account-key-file="+cert, "--service-account-signing-key-file="+key))
	eventually(t, "the API server", func() error {
		_, err := attempt(k.command("kubectl", "get", "--raw=/readyz"))
		return err
	})
	k.kubectl("", "create", "namespace", "queues")
	k.kubectl("", "create", "serviceaccount", "default")
	k.kubectl("", "label", "namespace", "queues", "pod-security.kubernetes.io/warn=restricted")
	start(t, k.command("kube-controller-manager", "--kubeconfig="+k.config, "--leader-elect=false", "--secure-port=0",
		"--controllers=statefulset-controller,disruption-controller,persistentvolumeclaim-protection-controller"))
	return k
}

func (k *kubernetes) command(command ...string) *exec.Cmd {
	cmd := inNamespace(k.namespace, command...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(k.config), "KUBECONFIG=" + k.config}
	return cmd
}

func (k *kubernetes) kubectl(input string, args ...string) string {
	k.t.Helper()
	cmd := k.command(append([]string{"kubectl", "--namespace=queues"}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	output, err := attempt(cmd)
	must(k.t, err)
	return output
}

func (k *kubernetes) apply(manifest string) {
	k.t.Helper()
	k.kubectl(manifest, "apply", "--validate=strict", "--warnings-as-errors", "--filename=-")
}

func (k *kubernetes) get(object, output string) string {
	k.t.Helper()
	return k.kubectl("", "get", object, "--output="+output)
}

// report says of a pod what its kubelet would, as if it had long been so.
func (k *kubernetes) report(pod, ready string) {
	k.t.Helper()
	k.kubectl("", "patch", "pod", pod, "--subresource=status", "--type=merge", "--patch",
		`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "`+ready+`", "lastTransitionTime": "2000-01-01T00:00:00Z"}]}}`)
}

// awaitImages waits until the pods, in order, have these images.
func (k *kubernetes) awaitImages(want string) {
	k.t.Helper()
	eventually(k.t, "pods with the images "+want, func() error {
		if got := k.get("pods", "jsonpath={.items[*].spec.containers[0].image}"); got != want {
			return fmt.Errorf("they have %s", got)
		}
		return nil
	})
}
