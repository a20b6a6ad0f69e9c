package report

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"io/fs"
	"strings"
)

//go:embed web
var web embed.FS

// joined returns the embedded files that some patterns match, as one text.
func joined(patterns ...string) string {
	var all strings.Builder
	for _, pattern := range patterns {
		names, _ := fs.Glob(web, pattern) // the patterns are ours
		for _, name := range names {
			text, _ := web.ReadFile(name)
			all.Write(text)
		}
	}
	return strings.ReplaceAll(all.String(), "\r", "") // as a browser does before it checks a hash
}

// WriteHTML writes the page. Its policy lets a browser run only our script,
// and fetch nothing.
func (r *Report) WriteHTML(to io.Writer) error {
	script, style := joined("web/lib/*.js", "web/views/*.js", "web/pages/*.js", "web/main.js"), joined("web/style/*.css")
	packs, devices := r.sections.finish(), r.devices()
	top, bottom, _ := strings.Cut(joined("web/page.html"), "{{data}}")
	fill := strings.NewReplacer(
		"{{title}}", html.EscapeString(r.Title), "{{plain}}", r.plain(devices),
		"{{script}}", script, "{{script hash}}", hash(script), "{{style}}", style, "{{style hash}}", hash(style))

	w := bufio.NewWriterSize(to, 64<<10) // Flush returns its first error
	fill.WriteString(w, top)
	writeData(w, "index", compress(jsonLine(r.index(packs, devices))))
	for i, p := range packs {
		writeData(w, fmt.Sprint("pack-", i), p.data)
	}
	fill.WriteString(w, bottom)
	return w.Flush()
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func writeData(w io.Writer, id string, data []byte) {
	fmt.Fprintf(w, "<script type=\"text/plain\" id=\"%s\">%s</script>\n", id, base64.StdEncoding.EncodeToString(data))
}

// mostPlain is how many entries of each status the page lists without its script.
const mostPlain = 100

// plain returns the verdict as bare HTML, for viewers that run no script, as
// those of some CI systems do not.
func (r *Report) plain(devices []string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "<p><strong>%s.</strong></p>\n<ul>\n", r.Summary())
	for status := Failed; status > Passed; status-- {
		listed := 0
		for i, e := range r.entries {
			if e.Status == status && listed < mostPlain {
				listed++
				fmt.Fprintf(&text, "<li><strong>%s</strong> %s, %s: %s</li>\n", html.EscapeString(e.Name), html.EscapeString(devices[i]), status, html.EscapeString(e.Message))
			}
		}
		if more := r.counts[status] - listed; more > 0 {
			fmt.Fprintf(&text, "<li>%d more %s</li>\n", more, status)
		}
	}
	return text.String() + "</ul>"
}
