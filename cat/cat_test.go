package cat_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/concord-verify/concord/cat"
)

// chain is four events in a row. The first three share a location.
var chain = cat.Graph{
	Events: 4,
	Sets:   map[string][]int{"W": {0, 1}, "R": {2, 3}, "Acq": {3}},
	Relations: map[string][][2]int{
		"next": {{0, 1}, {1, 2}, {2, 3}},
		"po":   {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}},
		"loc":  {{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}, {2, 0}, {2, 1}, {2, 2}, {3, 3}},
	},
}

func check(ctx context.Context, text string, options cat.Options) (*cat.Violation, error) {
	m, err := cat.Parse("test.cat", []byte(text))
	if err != nil {
		return nil, err
	}
	return m.Check(ctx, chain, options)
}

// equations holds pairs of expressions that are equal, and not empty.
var equations = [][2]string{
	{`next+`, `po`},
	{`next*`, `po | id`},
	{`next? \ id`, `next`},
	{`next^-1^-1`, `next`},
	{`W * R`, `[W]; po; [R]`},
	{`next* ; [R]`, `(next*); [R]`},
	{`W * ~W`, `W * R`},
	{`_ * R & po`, `po; [R]`},
	{`next | next; next \ next; next`, `next | (next; (next \ next); next)`},
	{`po \ next & loc`, `po \ (next & loc)`},
	{`po \ next \ loc`, `(po \ next) \ loc`},
	{`~0 & po`, `po | 0 | {}`},
	{`domain(next) & range next`, `range([W]; next)`},
	{`let rec r = next | r; r in r`, `po`},
	{`let rec r = next | next; r in r`, `po`},
	{`let rec odd = next | next; even and even = next; odd in odd`, `next | next; next; next`},
	{`let rec S = Acq | domain(next; [S]) in S`, `_`},
	{`let a = po and b = next in let a = b and b = a in b`, `po`},
	{`let (a, b) = (W, R) in a * b`, `W * R`},
	{`let twice f x = f (f x) in twice (fun r -> r; next) next`, `next; next; next`},
	{`let f(a, _) = a in f(po, 0)`, `po`},
	{`try missing with po`, `try po with missing`},
	{`let unused = missing in (0; missing) | po`, `po`},
	{`if "on" && not ("off" || "other") then po else next`, `po`},
	{`if variant "off" then po else next`, `next`},
	{`if next subset po then W else R`, `if next = po then R else W`},
	{`if 'a in {'b, 'a} then W else R`, `match 'b with 'a -> R || _ -> W end`},
	{`map (fun e -> (e, e)) W`, `[W]`},
	{`map (fun (a, b) -> b) next`, `range(next)`},
	{`match W with || {} -> R || e ++ rest -> e ++ rest end`, `W`},
	{`match po with a | e ++ b -> a | e ++ b || {} -> 0 end`, `po`},
	{`linearisations(_, next)`, `{po}`},
	{`linearisations(W, 0)`, `{[W]; po; [W], ([W]; po; [W])^-1}`},
	{`classes-loc(_)`, `classes(loc)`},
	{`classes-loc(R) \ {Acq}`, `{R \ Acq}`},
	{`delift(lift({W, R}, next & W * R))`, `W * R`},
	{`deliftinter(next, lift({W, R}, W * R))`, `next & W * R`},
	{`bisimulation(next, _ * _)`, `id`},
	{`bisimulation(W * R, _ * _)`, `W * W | R * R`},
	{`tag2events('acq)`, `Acq`},
	{"begin po (* a (* nested *) comment *) end // more\n # and more\n", `po`},
}

func TestExpressions(t *testing.T) {
	for _, sides := range equations {
		text := "let a = " + sides[0] + "\nlet b = " + sides[1] + "\n~empty a as filled\nempty (if a = b then 0 else _) as equal"
		if violation, err := check(t.Context(), text, cat.Options{Variants: []string{"ON"}}); violation != nil || err != nil {
			t.Errorf("%s = %s: %+v, %v", sides[0], sides[1], violation, err)
		}
	}
}

func TestStatements(t *testing.T) {
	for text, want := range map[string]string{ // the rule that fails, if any
		`"title" acyclic po`:                                                                   "",
		`Arch "title" catdep acyclic po | po^-1 as round`:                                      "round",
		"Arch Title\n\nirreflexive po*":                                                        "test.cat:3",
		"let r = po*\n~empty r as a ~acyclic po as b":                                          "b",
		`flag ~empty po as seen undefined_unless empty po`:                                     "",
		`empty po as skipped`:                                                                  "",
		`procedure p(r) = empty r as inner end call p(po)`:                                     "inner",
		`procedure p(r) = empty r end call p(po) as skipped`:                                   "",
		`let r = 0 procedure p() = let r = po end call p() empty r`:                            "",
		`forall c in classes-loc(_) do ~empty c & W as writes end`:                             "writes",
		`with r from {po, 0} empty r`:                                                          "",
		`with r from {po, next} empty r as none`:                                               "none",
		`with r from {}`:                                                                       "with",
		`if "off" let r = 0 else let r = po end empty r as second`:                             "second",
		`enum K = 'a || 'b forall k in K do match k with 'a -> || 'b -> empty po as b end end`: "b",
		`let rec r = next | r; r when empty r as during`:                                       "during",
		`show po, next unshow po show missing as m debug po`:                                   "",
		"\ufefflet\tr = po\r\n\r\nempty r\r\n":                                                 "test.cat:3",
	} {
		got := ""
		violation, err := check(t.Context(), text, cat.Options{Skip: []string{"skipped"}})
		if violation != nil {
			got = violation.Rule
		}
		if got != want || err != nil {
			t.Errorf("%s: fails %q with error %v, want %q", text, got, err, want)
		}
	}
}

var faults = map[string]string{
	"let a = po\nacyclic a | typo":                  "test.cat:2: unknown name typo",
	"\nacyclic W":                                   "test.cat:2: acyclic needs a relation, not a set of events",
	"acyclic po |\n W":                              "test.cat:1: `|` needs a relation, not a set of events",
	"empty [po]":                                    "`[]` needs a set of events, not a relation",
	"empty po(W)":                                   "a call needs a function, not a relation",
	"let f(a, b) = a empty f(po, po, po)":           "this pattern needs 2 values, not 3",
	"call po(W)":                                    "call needs a procedure",
	"empty match 'a with 'b -> po end":              "no clause matches 'a",
	"assert empty po":                               "test.cat:1: this assertion fails",
	"empty fromto(W)":                               "the function fromto is not supported",
	"let rec f x = f x empty f po":                  "evaluation does not end",
	"procedure rec p(x) = call p(x) end call p(po)": "evaluation does not end",
	"let = po":                                      "test.cat:1: expected a name, found \"=\"",
	"acyclic (po\n":                                 "test.cat:2: expected `)`, found the end of the file",
	"acyclic po end":                                "expected a statement",
	"\n(* open":                                     "test.cat:2: this comment is not closed",
	"include \"open":                                "this string is not closed",
	"empty po $":                                    "unexpected character \"$\"",
	"flag ~empty po":                                "a flag needs a name",
	"\ninclude \"absent.cat\"":                      "test.cat:2: found no absent.cat",
	"empty " + strings.Repeat("(", 5000):            "nested deeper than the limit",
	"empty " + strings.Repeat("~", 5000):            "nested deeper than the limit",
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range faults {
		_, err := check(t.Context(), text, cat.Options{})
		if _, located := errors.AsType[*cat.Error](err); !located || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", text, err, want)
		}
	}
}

func TestCompilingASetThatGrowsForEverEnds(t *testing.T) {
	m, err := cat.Parse("test.cat", []byte("let rec s = {s} | s empty s"))
	if err == nil {
		_, err = m.Compile(cat.Vocabulary{}, cat.Options{})
	}
	if err == nil || !strings.Contains(err.Error(), "test.cat:1: evaluation does not end") {
		t.Error(err)
	}
}

func TestFilesAreFoundInOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{
		"models/m.cat":      `include "here.cat" include "listed.cat" include "beside.cat" include "filters.cat"`,
		"models/self.cat":   `include "self.cat"`,
		"here.cat":          `empty 0 as current`,
		"dir/here.cat":      `empty 0 as wrong`,
		"dir/listed.cat":    `empty 0 as listed`,
		"models/listed.cat": `empty 0 as wrong`,
		"models/beside.cat": `empty 0 as beside`,
		"cos.cat":           `not a model`,
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	if m, err := cat.Load("models/m.cat", "dir"); err != nil {
		t.Error(err)
	} else if got := strings.Join(m.Checks(), " "); got != "current listed beside" {
		t.Errorf("the checks are %s", got)
	}
	if m, err := cat.Load("sc.cat"); err != nil || !m.BuiltIn() {
		t.Errorf("a built-in model is disturbed by a file on disk: %v", err)
	}
	if _, err := cat.Load("models/self.cat"); err == nil || !strings.Contains(err.Error(), "includes itself") {
		t.Errorf("a file that includes itself gives %v", err)
	}
}

// FuzzModel checks that no text makes parsing, compiling or running panic.
func FuzzModel(f *testing.F) {
	for _, sides := range equations {
		f.Add("empty " + sides[0])
	}
	for text := range faults {
		f.Add(text)
	}
	vocabulary := cat.Vocabulary{Primitives: []cat.Primitive{
		{Name: "W"}, {Name: "R"}, {Name: "po", Relation: true}, {Name: "next", Relation: true, Varies: cat.ReadsFrom},
	}}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") {
			t.Skip("it would read files")
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		m, err := cat.Parse("fuzz.cat", []byte(text))
		if err == nil {
			_, err = m.Compile(vocabulary, cat.Options{})
		}
		if err == nil {
			_, err = m.Check(ctx, chain, cat.Options{})
		}
		if _, located := errors.AsType[*cat.Error](err); err != nil && !located && ctx.Err() == nil {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
