package report_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/concord-verify/concord/internal/report"
)

func TestPage(t *testing.T) {
	browser := newBrowser(t)
	t.Run("views", func(t *testing.T) { testViews(t, browser) })
	t.Run("hostile", func(t *testing.T) { testHostileText(t, browser) })
	t.Run("table", func(t *testing.T) { testTable(t, browser) })
}

func testViews(t *testing.T, browser context.Context) {
	dir := t.TempDir()
	for _, commands := range []map[string]string{passing, failing} {
		for name := range commands {
			writeFile(t, dir, name, output(t, name))
		}
	}
	writeFile(t, dir, "cut.jsonl", output(t, "run.jsonl")[:100])
	b := open(t, browser, reportOf(t, dir))
	b.expect(".verdict .badge", `^5 failed\|1 not checked\|7 passed$`)
	b.expect(`nav [aria-current="page"]`, "^Failures")

	// The finding comes first, then its hunt and the mismatch, and then the tests.
	b.expect(".detail .where", "sim:mesi.lq-no-tso")
	b.expect(".graph .edge.bold text", "fr")
	b.expect(".messages .cache", "L2")
	b.press(kb.ArrowDown)
	b.until(`document.querySelector(".chart .cross")?.getAttribute("d")`)
	b.press(kb.ArrowDown)
	b.expect(".traces .parted mark", `^[0-9a-f]\|[0-9a-f]$`)

	// JSON and a log of one run show the same.
	var shown []string
	for _, from := range []string{"bug.jsonl", "bug.log"} {
		b.press(kb.ArrowDown)
		b.expect(".detail .where", from+"$")
		b.expect(".graph .event.bold + text", `^W y=1\|W x=1\|R x=1\|R y=0$`)
		b.expect(".histogram .bad td", `^1:rax=1; 1:rbx=0hit\|Forbidden\|\d+`)
		b.expect(".messages .change", "IS → IS_I")
		shown = append(shown, b.text(".message, .histogram, .graph, .messages, .command"))
	}
	if shown[0] != shown[1] {
		t.Errorf("JSON shows\n%s\nbut the log shows\n%s", shown[0], shown[1])
	}

	b.visit("unchecked")
	b.expect(".detail h2, .detail .message", `cut.jsonl:1Error\|.*cut`)
	b.visit("campaigns")
	b.press(toSearch, "study", kb.Enter)
	b.expect(".chart g > title", `^ring\|random-1k\|ring\|random-1k$`)
	b.expect(".plain td", `^sq-no-fifo\|`)
	b.visit("coverage")
	b.expect(".heat tbody th", `^I\|S\|E\|M\|IS\|`)
	b.expect(".heat .never", "^0")
	b.visit("inputs")
	b.expect(".plain td", `study.jsonl\|study\|0\|0\|1`)

	b.click(".theme")
	b.until(`getComputedStyle(document.body).backgroundColor.startsWith("rgb(21,") !== matchMedia("(prefers-color-scheme: dark)").matches`)
}

// Each piece of text in real results gets a tail that would break out of HTML, SVG, a script or the page's template.
func testHostileText(t *testing.T, browser context.Context) {
	const tail = `</script></title><!--"'><img src=x onerror=alert(1)>]]>&amp;${alert(2)}{{script}}`
	quoted, _ := json.Marshal(tail + "\u202e\u2028\x00")
	dir := t.TempDir()
	for _, name := range []string{"bug.jsonl", "finding.jsonl", "mismatch.jsonl"} {
		text := output(t, name)
		for _, key := range strings.Fields("name file target model state action instruction source replay cause cache event next location assembly dut generator") {
			start := []byte(`"` + key + `":"`)
			text = bytes.ReplaceAll(text, start, append(start, quoted[1:len(quoted)-1]...))
		}
		writeFile(t, dir, "&lt;'"+name, text)
	}
	writeFile(t, dir, "names.jsonl", []byte(`{"name":"__proto__","file":"constructor","status":"skipped","reason":"<b>"}`))
	r := reportOf(t, dir)
	r.Title = tail

	b := open(t, browser, r)
	literal := fmt.Sprintf("%q", tail)
	b.until("document.title === " + literal)
	for i, view := range []string{".messages", ".chart", ".traces", ".graph"} {
		b.until(fmt.Sprintf(`document.querySelector("[aria-selected=true]").id === "row-%d" && document.querySelector(%q)?.textContent.includes(%s)`, i, view, literal))
		b.until(`!document.querySelector("img")`)
		b.press(kb.ArrowDown)
	}
	b.visit("tests")
	b.until(`document.querySelector(".rows .name").textContent.startsWith(` + literal + `)`)
	b.expect(".rows .name", `\|__proto__$`)
	b.until(`!document.querySelector("img") && document.documentElement.scrollWidth <= innerWidth`)
}

func testTable(t *testing.T, browser context.Context) {
	r := &report.Report{Title: "Many"}
	for device, name := range []string{"chip", "rtl"} {
		r.Begin(name + ".jsonl")
		for i := range 10_000 {
			e := report.Entry{Status: report.Passed, Name: fmt.Sprintf("T%04d", i), Device: name, Tally: report.Tally{Runs: 20_000, Hits: uint64(i * 7 % 10_000)}}
			if i == 5000 {
				e.Status = []report.Status{report.Unjudged, report.Failed}[device]
			}
			e.Show(report.Section{Body: report.Code(fmt.Sprint(e.Name, " on ", name, strings.Repeat(" ", 200)))}) // so that there are several packs
			r.Add(e)
		}
	}
	b := open(t, browser, r)
	b.visit("tests")
	b.expect(".count", "^10,000 tests on 2 devices$")
	b.expect(".rows .name", `^T5000\|T0000\|T0001\|`)
	b.expect(".rows .name .bad", "^T5000$")
	b.until(`document.querySelectorAll(".rows .line").length < 100`)

	// The keyboard alone finds a test, and shows it on each device.
	b.press(toSearch, "t999 -t9990", kb.Enter)
	b.expect(".count", "^9 of 10,000")
	b.press(kb.End)
	b.expect(".code", "^T9999 on chip$")
	b.press(kb.ArrowRight)
	b.expect(".code", "^T9999 on rtl$")
	b.until(`location.hash === "#tests/19999"`)
	b.press(kb.Escape)
	b.until(`document.querySelector(".detail").hidden`)

	b.visit("inputs")
	b.visit("tests")
	const hits = ".head .line + .line > :nth-child(3) button"
	b.click(hits)
	b.expect(".rows .name", `^T2857\|T5714\|`) // 7 times these end in 9999 and 9998
	b.click(hits)
	b.expect(".rows .name", `^T0000\|T7143\|`)
	b.press(toSearch, kb.Tab, "Not")
	b.expect(".rows .name", "^T5000$")
	b.click(".rows .opens")
	b.expect(".detail h2", "^T5000Not judged$")
}
