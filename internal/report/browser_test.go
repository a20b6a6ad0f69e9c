package report_test

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/report"
)

// newBrowser starts Chromium, with none of its own traffic.
func newBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1400, 900), chromedp.StartTimeout(3*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// A tab shows a report. Any error of the page, dialog or request fails the test.
type tab struct {
	*testing.T
	ctx context.Context
}

func open(t *testing.T, browser context.Context, r *report.Report) tab {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := outfile.Write(path, r.WriteHTML); err != nil {
		t.Fatal(err)
	}
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
	ctx, cancel := chromedp.NewContext(browser)
	var faults sync.Map
	t.Cleanup(func() {
		cancel()
		for fault := range faults.Range {
			t.Error(fault)
		}
	})
	err := chromedp.Listen(ctx, func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults.Store(fmt.Sprint(e.ExceptionDetails.Text, e.ExceptionDetails.Exception), true)
		case *log.EventEntryAdded:
			faults.Store(e.Entry.Text, true)
		case *page.EventJavascriptDialogOpening:
			faults.Store("a dialog opened", true)
		case *network.EventRequestWillBeSent:
			if to := e.Request.URL; to != address && !strings.HasPrefix(to, "data:") && !strings.HasPrefix(to, "blob:") {
				faults.Store("it asked for "+to, true)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	b := tab{t, ctx}
	b.do(chromedp.Navigate(address))
	b.until(`document.querySelector("main")`)
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// until waits for an expression to be true.
func (b tab) until(expression string) {
	b.Helper()
	wait := chromedp.Poll[bool]("Boolean("+expression+")", chromedp.WithPollingInterval(10*time.Millisecond), chromedp.WithPollingTimeout(time.Minute))
	if _, err := chromedp.Run(b.ctx, wait); err != nil {
		b.Fatalf("%s: %v; the page says:\n%.2000s", expression, err, b.text("main, #plain"))
	}
}

// text returns that of all the elements that a selector matches, with a bar between them.
func (b tab) text(selector string) string {
	b.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join("|")`, selector)))
	if err != nil {
		b.Fatal(err)
	}
	return text
}

// expect waits until that text matches a pattern.
func (b tab) expect(selector, pattern string) {
	b.Helper()
	b.until(fmt.Sprintf(`new RegExp(%q, "s").test([...document.querySelectorAll(%q)].map((e) => e.textContent).join("|"))`, pattern, selector))
}

func (b tab) press(keys ...string) {
	b.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// toSearch is the key that leads to the search box. The driver types it there too, as no keyboard does.
const toSearch = "/" + kb.Backspace

func (b tab) click(selector string) {
	b.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// visit goes to one of the report's pages.
func (b tab) visit(id string) {
	b.Helper()
	link := fmt.Sprintf(`nav a[href="#%s"]`, id)
	b.click(link)
	b.expect(link+`[aria-current="page"]`, ".")
}
