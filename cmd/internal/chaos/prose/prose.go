// Package prose writes numbers and lists as they read in a report.
package prose

import (
	"fmt"
	"strings"
	"time"
)

// Counted gives a number with its noun, such as "1 fault" or "2,000 faults".
func Counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return Number(count) + " " + noun
}

// Number groups the digits of a count.
func Number(count int) string {
	if count < 1000 {
		return fmt.Sprint(count)
	}
	return fmt.Sprintf("%s,%03d", Number(count/1000), count%1000)
}

// Duration gives a time in the one unit that suits it, such as "85 ms", "2.4 s" or "13 h".
func Duration(d time.Duration) string {
	switch size := d.Abs(); {
	case size < 10*time.Millisecond:
		return fmt.Sprintf("%.2g ms", float64(d)/float64(time.Millisecond))
	case size < time.Second:
		return fmt.Sprint(d.Milliseconds(), " ms")
	case size < 2*time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case size < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	default:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
}

// Megabytes gives a size, such as "0.8 MB".
func Megabytes(bytes int) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }

// List joins items as in "a, b and c".
func List(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
