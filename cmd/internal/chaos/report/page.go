package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"strings"

	"raftlist/cmd/internal/chaos/prose"
)

//go:embed page.html
var pageSource string

// Page is the runs as one HTML page that needs no other file and no network.
func (runs Runs) Page() ([]byte, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"timeline": newTimeline,
		"grouped":  prose.Number,
		"seconds":  seconds,
		"join":     strings.Join,
		"duration": prose.Duration,
		"blame":    blame,
		"ordinal":  func(index int) int { return index + 1 },
	}).Parse(pageSource)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.Execute(&html, runs)
	return html.Bytes(), err
}
