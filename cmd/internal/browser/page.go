//go:build external

package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// patience bounds every wait. It is long because it only ends a failing test.
const patience = 30 * time.Second

// Page is a tab that a test uses as a person would. Every method fails the test if it cannot do its part.
type Page struct {
	t   *testing.T
	ctx context.Context
}

// Open starts a browser for the rest of the test, which fails if a script throws or the page breaches its content policy.
func Open(t *testing.T, url string) *Page {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.Flag("disable-component-update", true),
		// Without a display, Chromium would otherwise tell pages that there is no mouse.
		chromedp.Flag("blink-settings", "primaryHoverType=2,availableHoverTypes=2"),
	})
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	var watching sync.WaitGroup
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for message, err := range messages {
			// Failed requests are what the faults of a test are for.
			if err == nil && message.Source != "network" {
				t.Errorf("the browser's console says: %s", message)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		watching.Wait()
	})
	p := &Page{t, ctx}
	p.Visit(url)
	return p
}

func run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

// Visit loads a page afresh.
func (p *Page) Visit(url string) {
	p.t.Helper()
	run(p, chromedp.Navigate("about:blank"))
	run(p, chromedp.Navigate(url))
}

// Evaluate gives the value of a script's expression, or of its promise, as a string.
func (p *Page) Evaluate(expression string) string {
	p.t.Helper()
	return run(p, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
}

// until returns the first value of an expression that is accepted.
func (p *Page) until(expression, wanted string, accepts func(string) bool) string {
	p.t.Helper()
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		got := p.Evaluate(expression)
		if accepts(got) {
			return got
		}
		if time.Since(began) > patience {
			p.t.Fatalf("%s\ngot %q, want %s; the page says:\n%s", expression, got, wanted, p.Evaluate("document.body.innerText"))
		}
	}
}

// Expect waits until an expression has a value.
func (p *Page) Expect(expression, want string) {
	p.t.Helper()
	p.until(expression, want, func(got string) bool { return got == want })
}

func literal(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}

// Wait returns the visible text of the first element that fits a selector, with single spaces, once that has all of some texts.
func (p *Page) Wait(selector string, texts ...string) string {
	p.t.Helper()
	return p.until(fmt.Sprintf(`document.querySelector(%s)?.innerText.replace(/\s+/g, " ") ?? ""`, literal(selector)), fmt.Sprintf("%q", texts), func(got string) bool {
		return got != "" && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(got, text) })
	})
}

// Click presses the mouse on the first element that fits a selector and has a text, once there is one.
func (p *Page) Click(selector, text string) {
	p.t.Helper()
	const centre = `((element) => {
		element?.scrollIntoView({block: "center"});
		const box = element?.getClientRects()[0];
		return box ? (box.x + box.width / 2) + " " + (box.y + box.height / 2) : "";
	})([...document.querySelectorAll(%s)].find((element) => element.innerText.replace(/\s+/g, " ").includes(%s)))`
	var x, y float64
	p.until(fmt.Sprintf(centre, literal(selector), literal(text)), "an element", func(got string) bool {
		_, err := fmt.Sscan(got, &x, &y)
		return err == nil
	})
	run(p, chromedp.MouseClickXY(x, y))
}

// Type presses keys, which chromedp's package kb names.
func (p *Page) Type(keys string) {
	p.t.Helper()
	run(p, chromedp.KeyEvent(keys))
}

// Display sets the size of the window, and the colour scheme that the user prefers: light or dark.
func (p *Page) Display(width, height int64, scheme string) {
	p.t.Helper()
	run(p, chromedp.EmulateViewport(width, height))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		p.t.Fatal(err)
	}
}

// Screenshot writes what the window shows as a PNG file.
func (p *Page) Screenshot(path string) {
	p.t.Helper()
	if err := os.WriteFile(path, run(p, chromedp.CaptureScreenshot()), 0o600); err != nil {
		p.t.Fatal(err)
	}
}
