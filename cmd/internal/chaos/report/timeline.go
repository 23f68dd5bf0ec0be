package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"raftlist/cmd/internal/chaos/prose"
)

// The timeline's layout, in pixels.
const (
	plotLeft, plotRight = 72.0, 1040.0
	lanesTop            = 26.0
	laneHeight          = 30.0
	panelGap            = 40.0
	letterWidth         = 6.2
)

// timeline is the geometry of a run's picture: a lane for each node above
// panels that share its time axis.
type timeline struct {
	Left, Right, Top, Bottom, Height float64

	Times, Lanes           []tick
	Bands, Faults, Leaders []box
	Panels                 []panel

	length time.Duration
}

type tick struct {
	At    float64
	Label string
}

type box struct {
	X, Y, Width  float64
	Label, Title string
}

type panel struct {
	Title       string
	Top, Height float64
	Levels      []tick
	Series      []series
}

type series struct {
	Class, Name, Path string
	LegendX           float64
}

func newTimeline(run Run) *timeline {
	if len(run.Traffic.Slices) == 0 {
		return nil
	}
	t := &timeline{Left: plotLeft, Right: plotRight, Top: lanesTop, length: run.Traffic.Length()}
	t.addLanes(run)
	t.addThroughput(run.Traffic)
	t.addLatency(run.Traffic)
	t.addFailures(run.Traffic)
	step := roundUp(t.length.Seconds() / 12)
	for i := 0.0; i*step <= t.length.Seconds(); i++ {
		t.Times = append(t.Times, tick{t.x(time.Duration(i * step * float64(time.Second))), fmt.Sprintf("%.5g s", i*step)})
	}
	t.Height = t.Bottom + 26
	return t
}

func (t *timeline) x(at time.Duration) float64 {
	return math.Round(10*(plotLeft+(plotRight-plotLeft)*min(float64(at)/float64(t.length), 1))) / 10
}

// span is a box with the first of the labels that fits.
func (t *timeline) span(start, end time.Duration, y float64, title string, labels ...string) box {
	b := box{X: t.x(start), Y: y, Width: max(math.Round(t.x(end)-t.x(start)), 2)}
	b.Title = fmt.Sprintf("%s, %s to %s", title, seconds(start), seconds(end))
	for _, label := range labels {
		if letterWidth*float64(len(label))+6 <= b.Width {
			b.Label = label
			break
		}
	}
	return b
}

func (t *timeline) addLanes(run Run) {
	lane := func(node string) float64 { return lanesTop + laneHeight*float64(slices.Index(run.Nodes, node)) }
	for _, node := range run.Nodes {
		t.Lanes = append(t.Lanes, tick{lane(node), node})
	}
	for _, led := range run.Leaders {
		t.Leaders = append(t.Leaders, t.span(led.Start, led.End, lane(led.Node), fmt.Sprint(led.Node, " leads in term ", led.Term)))
	}
	for i, fault := range run.Faults {
		t.Bands = append(t.Bands, t.span(fault.Start, fault.End, 0, fault.Name))
		for _, node := range fault.Nodes {
			t.Faults = append(t.Faults, t.span(fault.Start, fault.End, lane(node), fault.Name, fault.Name, fmt.Sprint(i+1)))
		}
	}
	t.Bottom = lanesTop + laneHeight*float64(len(run.Nodes))
}

func (t *timeline) newPanel(title string, height float64) *panel {
	t.Panels = append(t.Panels, panel{Title: title, Top: t.Bottom + panelGap, Height: height})
	t.Bottom += panelGap + height
	return &t.Panels[len(t.Panels)-1]
}

// y is the place of a share of the panel's height.
func (p *panel) y(share float64) float64 {
	return math.Round(p.Top + p.Height*(1-max(min(share, 1), 0)))
}

func (p *panel) add(class, name, path string) {
	p.Series = append(p.Series, series{class, name, path, 330 + 190*float64(len(p.Series))})
}

// bars outlines one bar for each slice.
func (t *timeline) bars(p *panel, traffic Traffic, share func(Slice) float64) string {
	var path strings.Builder
	fmt.Fprintf(&path, "M%g %g", plotLeft, p.y(0))
	for i, slice := range traffic.Slices {
		y := p.y(0)
		if share := share(slice); share > 0 {
			y = min(p.y(share), y-2) // one call among thousands stays visible
		}
		fmt.Fprintf(&path, "V%gH%g", y, t.x(traffic.Step*time.Duration(i+1)))
	}
	return path.String() + fmt.Sprintf("V%gZ", p.y(0))
}

func highest(traffic Traffic, value func(Slice) float64) (top float64) {
	for _, slice := range traffic.Slices {
		top = max(top, value(slice))
	}
	return top
}

func (t *timeline) addThroughput(traffic Traffic) {
	p := t.newPanel("Answered calls per second", 130)
	rate := func(s Slice) float64 { return float64(s.OK) / traffic.Step.Seconds() }
	peak := max(highest(traffic, rate), 4)
	step := roundUp(peak / 4)
	top := step * math.Ceil(peak/step)
	for level := 0.0; level <= top; level += step {
		p.Levels = append(p.Levels, tick{p.y(level / top), prose.Number(int(level))})
	}
	p.add("answered", "", t.bars(p, traffic, func(s Slice) float64 { return rate(s) / top }))
}

func (t *timeline) addLatency(traffic Traffic) {
	p := t.newPanel("Latency of answered calls", 120)
	const floor = 100 * time.Microsecond
	decades := func(d time.Duration) float64 { return math.Log10(float64(max(d, floor)) / float64(floor)) }
	top := max(math.Ceil(highest(traffic, func(s Slice) float64 { return decades(s.Slowest) })), 2)
	for level := floor; decades(level) < top+0.5; level *= 10 {
		p.Levels = append(p.Levels, tick{p.y(decades(level) / top), strings.Replace(prose.Duration(level), ".0 ", " ", 1)})
	}
	line := func(latency func(Slice) time.Duration) string {
		var path strings.Builder
		for i, slice := range traffic.Slices {
			if slice.OK == 0 {
				continue
			}
			y := p.y(decades(latency(slice)) / top)
			if i == 0 || traffic.Slices[i-1].OK == 0 {
				fmt.Fprintf(&path, "M%g %g", t.x(traffic.Step*time.Duration(i)), y)
			}
			fmt.Fprintf(&path, "V%gH%g", y, t.x(traffic.Step*time.Duration(i+1)))
		}
		return path.String()
	}
	p.add("median", "median", line(func(s Slice) time.Duration { return s.Median }))
	p.add("slowest", "slowest", line(func(s Slice) time.Duration { return s.Slowest }))
}

func (t *timeline) addFailures(traffic Traffic) {
	p := t.newPanel(fmt.Sprint("Failed calls per ", prose.Duration(traffic.Step)), 56)
	top := roundUp(max(highest(traffic, func(s Slice) float64 { return float64(s.NotRun + s.Unknown) }), 1))
	p.Levels = []tick{{p.y(0), "0"}, {p.y(1), prose.Number(int(top))}}
	p.add("not-run", "did not run", t.bars(p, traffic, func(s Slice) float64 { return float64(s.NotRun+s.Unknown) / top }))
	p.add("unknown", "outcome unknown", t.bars(p, traffic, func(s Slice) float64 { return float64(s.Unknown) / top }))
}

// roundUp gives the next number that is 1, 2 or 5 times a power of ten.
func roundUp(value float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(value)))
	for _, factor := range []float64{1, 2, 5} {
		if value <= factor*power {
			return factor * power
		}
	}
	return 10 * power
}
