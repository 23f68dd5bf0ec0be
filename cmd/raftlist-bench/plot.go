package main

import (
	"fmt"
	"html"
	"strings"
)

// The chart's layout, in pixels.
const (
	plotWidth, plotTop, plotRow = 820, 52, 36
	barLeft, barWidth           = 280, 440
)

// plot draws a bar for each ratio. Rows where lower is better have a scale of their own.
func plot(outcomes []outcome) string {
	longest := map[string]float64{higher: 1, lower: 1}
	for _, o := range outcomes {
		longest[o.better] = max(longest[o.better], o.ratio())
	}
	colours := map[string]string{higher: "#5b93d3", lower: "#9a8f7d"}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="12" y="20" font-weight="bold">raftlist as a ratio to each baseline</text>
<text x="12" y="38" font-size="11">The mark is the baseline. Blue bars are rates, and grey bars are costs.</text>
`, plotWidth, plotTop+plotRow*len(outcomes)+4)
	for i, o := range outcomes {
		scale := barWidth / longest[o.better]
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)"><text x="-10" y="13" text-anchor="end">%s</text>`+
			`<text x="-10" y="26" text-anchor="end" font-size="10" fill="#666">against %s; %s is better</text>`+
			`<rect y="5" width="%.1f" height="20" fill="%s"/><path d="M%.1f 1v28" stroke="#222" stroke-width="2"/>`+
			`<text x="%d" y="20">%.2f</text></g>`+"\n",
			barLeft, plotTop+i*plotRow, html.EscapeString(o.work), html.EscapeString(o.against), o.better,
			o.ratio()*scale, colours[o.better], scale, barWidth+20, o.ratio())
	}
	return svg.String() + "</svg>\n"
}
