package draw_test

import (
	"bytes"
	"encoding/xml"
	"os/exec"
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/draw"
)

const awkward = `<b>"x" & \N &amp; ]; }`

var graphs = []draw.Graph{{
	Title: awkward + "\x00",
	Nodes: []draw.Node{{Thread: -1, Label: "W x=0"}, {Thread: 0, Label: awkward, Detail: "STR"}, {Thread: 2, Label: "R x=1"}, {Thread: 2}},
	Edges: []draw.Edge{{From: 0, To: 1, Name: "co"}, {From: 1, To: 2, Name: awkward, Bold: true}, {From: 1, To: 2, Name: "rf"}, {From: 3, To: 2, Name: "fr"}, {From: 2, To: 2, Name: "id"}},
}}

// checkTexts checks that an SVG file is well formed and shows the labels as they are.
func checkTexts(t *testing.T, svg []byte) {
	t.Helper()
	var texts []string
	decoder := xml.NewDecoder(bytes.NewReader(svg))
	for decoder.InputOffset() < int64(len(bytes.TrimSpace(svg))) {
		token, err := decoder.Token()
		if err != nil {
			t.Fatalf("%v, in\n%s", err, svg)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	for _, want := range []string{awkward, "W x=0", "STR", "P2", "rf"} {
		if !slices.Contains(texts, want) {
			t.Errorf("%q is missing from\n%s", want, svg)
		}
	}
	if bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
		t.Errorf("a coordinate is not a number, in\n%s", svg)
	}
}

func TestSVGKeepsTextAsText(t *testing.T) { checkTexts(t, draw.SVG(graphs)) }

func TestGraphvizReadsDOT(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("Graphviz is not installed")
	}
	dot := exec.Command("dot", "-Tsvg")
	dot.Stdin = bytes.NewReader(draw.DOT(graphs))
	svg, err := dot.Output()
	if err != nil {
		t.Fatal(err)
	}
	checkTexts(t, svg)
}
