//go:build external && linux

package deploytest

import (
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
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
	kubectl := startAPIServer(t)
	kubectl("create", "namespace", "queues")
	kubectl("label", "namespace", "queues", "pod-security.kubernetes.io/warn=restricted")
	kubectl("apply", "--namespace=queues", "--validate=strict", "--warnings-as-errors", "--filename", deployFile(t, "kubernetes.yml"))
	get := func(object, output string) string {
		return kubectl("get", "--namespace=queues", object, "--output="+output)
	}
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
	checkFounding(t, pods)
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

func startAPIServer(t *testing.T) (kubectl func(args ...string) string) {
	namespace, _ := newNetwork(t).addHost(t)
	secrets, dir := makeSecrets(t, "localhost"), t.TempDir()
	cert, key := filepath.Join(secrets, "tls.crt"), filepath.Join(secrets, "tls.key")
	write(t, filepath.Join(dir, "tokens"), "admin,admin,1,system:masters\n", 0o600)
	start(t, inNamespace(namespace, "etcd", "--data-dir", filepath.Join(dir, "etcd")))
	start(t, inNamespace(namespace, "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1",
		"--advertise-address=10.79.0.1", "--service-cluster-ip-range=10.80.0.0/24", "--token-auth-file="+filepath.Join(dir, "tokens"),
		"--tls-cert-file="+cert, "--tls-private-key-file="+key, "--service-account-issuer=test",
		"--service-account-key-file="+cert, "--service-account-signing-key-file="+key))
	command := func(args ...string) *exec.Cmd {
		return inNamespace(namespace, append([]string{"kubectl", "--kubeconfig=/dev/null", "--cache-dir=" + dir, "--token=admin",
			"--server=https://127.0.0.1:6443", "--certificate-authority=" + filepath.Join(secrets, "ca.crt")}, args...)...)
	}
	eventually(t, "the API server", func() error {
		_, err := attempt(command("get", "--raw=/readyz"))
		return err
	})
	return func(args ...string) string {
		t.Helper()
		output, err := attempt(command(args...))
		must(t, err)
		return output
	}
}
