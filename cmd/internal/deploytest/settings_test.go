//go:build external && linux

package deploytest

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
)

// settings is how a file in deploy/ runs one node.
type settings struct {
	user         string
	program      string
	args         []string
	env          map[string]string
	volume       string
	secrets      map[string]string // from a path on the host to a file of make-secrets.sh
	healthChecks [][]string        // commands
	probes       []probe
}

type probe struct{ scheme, port, path string }

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func imageSettings(t *testing.T) settings {
	s := settings{env: map[string]string{}, secrets: map[string]string{}}
	stages := strings.Split(read(t, deployFile(t, "Dockerfile")), "\nFROM ")
	for line := range strings.Lines(stages[len(stages)-1]) {
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "USER":
			s.user = rest
		case "VOLUME":
			s.volume = rest
		case "ENV":
			name, value, _ := strings.Cut(rest, "=")
			s.env[name] = value
		case "ENTRYPOINT":
			s.program = decode[[]string](t, rest)[0]
		case "CMD":
			s.args = decode[[]string](t, rest)
		case "HEALTHCHECK":
			_, command, _ := strings.Cut(rest, " CMD ")
			s.healthChecks = [][]string{{"sh", "-c", command}}
		}
	}
	return s
}

// composeSettings also validates the file: docker-compose refuses what its schema does not know.
func composeSettings(t *testing.T) (nodes []settings) {
	project := decode[struct {
		Services map[string]struct {
			Environment map[string]string
			Secrets     []struct{ Source, Target string }
			Volumes     []struct{ Target string }
			Healthcheck struct{ Test []string }
		}
		Secrets map[string]struct{ File string }
	}](t, run(t, "docker-compose", "--file", deployFile(t, "compose.yml"), "config", "--format", "json"))
	for _, name := range slices.Sorted(maps.Keys(project.Services)) {
		service, s := project.Services[name], imageSettings(t)
		maps.Copy(s.env, service.Environment)
		for _, secret := range service.Secrets {
			s.secrets[secret.Target] = path.Base(project.Secrets[secret.Source].File)
		}
		s.volume = service.Volumes[0].Target
		s.healthChecks = append(s.healthChecks, service.Healthcheck.Test[1:])
		if address := s.env["RAFTLIST_PEER_ADVERTISE"]; !strings.HasPrefix(address, name+":") {
			t.Fatalf("%s is not reached at %s", name, address)
		}
		nodes = append(nodes, s)
	}
	return nodes
}

// systemdSettings edits the example environment for each host, as an operator does.
func systemdSettings(t *testing.T) (nodes []settings) {
	const credentials = "/run/credentials/raftlist.service"
	for n := 1; n <= 3; n++ {
		s := settings{user: "999:999", env: map[string]string{}, secrets: map[string]string{}}
		for line := range strings.Lines(read(t, deployFile(t, "raftlist.service"))) {
			switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
			case "ExecStart":
				s.program, s.args = strings.Fields(value)[0], strings.Fields(value)[1:]
			case "StateDirectory":
				s.volume = "/var/lib/" + value
			case "Environment":
				name, value, _ := strings.Cut(value, "=")
				s.env[name] = strings.ReplaceAll(value, "%d", credentials)
			case "LoadCredential":
				name, file, _ := strings.Cut(value, ":")
				s.secrets[path.Join(credentials, name)] = path.Base(file)
			}
		}
		for line := range strings.Lines(read(t, deployFile(t, "raftlist.env"))) {
			if name, value, found := strings.Cut(strings.TrimSpace(line), "="); found && name[0] != '#' {
				if name != "RAFTLIST_PEERS" {
					value = strings.ReplaceAll(value, "raftlist1", fmt.Sprint("raftlist", n))
				}
				s.env[name] = value
			}
		}
		nodes = append(nodes, s)
	}
	return nodes
}
