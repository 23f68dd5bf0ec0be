//go:build external && linux

package deploytest

import (
	"path/filepath"
	"testing"
)

func TestPrometheusConfiguration(t *testing.T) {
	t.Parallel()
	dir := makeSecrets(t, "localhost")
	run(t, "cp", deployFile(t, "prometheus.yml"), deployFile(t, "alerts.yml"), dir)
	run(t, "promtool", "check", "config", filepath.Join(dir, "prometheus.yml"))
}
