package litmus

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/textfile"
)

// ParseFile reads the test in a file. Any error is an [*Error].
func ParseFile(path string) (*Test, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

// Parse reads a test from the contents of a file. Any error is an [*Error].
func Parse(file string, data []byte) (*Test, error) {
	text, err := textfile.Decode(file, data)
	if err != nil {
		return nil, err
	}
	return parse(file, text)
}

// SetCondition replaces the test's quantifier and condition by those in
// text, which stands at the given line of a file.
func (t *Test) SetCondition(file string, line int, text string) error {
	p := parser{source: source{file, text, line}, test: t}
	return p.catch(p.condition)
}

type parser struct {
	source
	test  *Test
	depth int // of the proposition being read
}

func parse(file, text string) (*Test, error) {
	p := parser{source: source{file, text, 1}, test: &Test{File: file}}
	err := p.catch(func() {
		p.title()
		p.metadata()
		p.initialState()
		p.code()
		p.locations()
		if p.keyword("filter") {
			p.test.Filter = p.prop()
		}
		p.condition()
	})
	if err != nil {
		return nil, err
	}
	return p.test, nil
}

var otherArchs = strings.Fields("ARM ASL BPF C CPP JAVA LISA MIPS OPENCL PPC PTX GPU_PTX")

// IsOtherArch reports whether a word names an architecture of the format that
// concord lacks, such as PPC.
func IsOtherArch(word string) bool { return slices.Contains(otherArchs, word) }

// title reads the architecture and the name.
func (p *parser) title() {
	ahead := p.source
	word := ahead.word()
	arch, ok := ParseArch(word)
	switch {
	case IsOtherArch(strings.ToUpper(word)):
		ahead.unsupported("other architectures", word+"; concord has X86, X86_64, AArch64 and RISCV")
	case !ok:
		p.expected("X86, X86_64, AArch64 or RISCV and the test's name")
	}
	p.source = ahead
	p.span(isBlank)
	name := p.span(func(c byte) bool { return !isSpace(c) && !strings.ContainsRune(`"({;`, rune(c)) })
	if name == "--" {
		name = strings.TrimSuffix(filepath.Base(p.file), filepath.Ext(p.file))
	}
	p.test.Arch, p.test.Name = arch, strings.TrimSuffix(name, ".litmus")
	if err := CheckName(p.test.Name); err != nil {
		p.failAt(p.line, err)
	}
}

// metadata reads what stands between the name and the initial state.
func (p *parser) metadata() {
	comments := true
	for p.space(); !strings.HasPrefix(p.rest, "{"); p.space() {
		switch {
		case p.rest == "":
			p.expected("the initial state in { }")
		case p.rest[0] == '"' && p.test.Doc == "":
			p.test.Doc = p.quoted()
		case comments && strings.HasPrefix(p.rest, "(*"):
			// Published tests leave comments open here. They are free text then.
			comments = p.advance(p.commentLength()) != ""
		default:
			p.metadataLine()
		}
	}
	p.advance(1)
}

// metadataLine reads Key=value, or skips free text.
func (p *parser) metadataLine() {
	key := p.span(func(c byte) bool { return isWordByte(c) || c == '/' })
	p.span(isBlank)
	if key == "" || !strings.HasPrefix(p.rest, "=") {
		p.until("\n{")
		return
	}
	value := strings.TrimSpace(p.until("\n")[1:])
	p.test.Meta = append(p.test.Meta, Meta{key, value})
	if strings.EqualFold(key, "Variant") {
		if err := CheckVariants(p.test.Arch, value); err != nil {
			p.failAt(p.line, err)
		}
	}
}

// list reads items that end with semicolons, up to and including closing.
func (p *parser) list(closing string, item func()) {
	for !p.take(closing) {
		if p.take(";") {
			continue
		}
		item()
		if !p.at(closing) && !p.take(";") {
			p.expected("`;` or `" + closing + "`")
		}
	}
}

func (p *parser) initialState() {
	items, _, _ := strings.Cut(p.rest, "}")
	p.test.Init = slices.Grow(p.test.Init, min(strings.Count(items, ";"), MaxThreads))
	p.list("}", func() { p.test.Init = append(p.test.Init, p.initItem()) })
}

func (p *parser) initItem() Init {
	var item Init
	if ahead := p.source; !ahead.atNumber() && ahead.word() != "" && ahead.atTypedLocation() {
		item.Type.Name = p.word()
	}
	item.Type.Pointer = p.take("*")
	item.Ref = p.location()
	if item.Kind == Element {
		if item.Type.Name == "" || item.Index == 0 {
			p.failf("an array is declared with its type and length, as in int %s[2]={1,2}", item.Name)
		}
		item.Kind, item.Length, item.Index = Memory, item.Index, 0
	}
	if !p.take("=") {
		return item
	}
	if p.at("&") && item.Type.Name == "" {
		item.Type.Pointer = true
	}
	var isArray bool
	item.Values, isArray = p.values()
	if isArray != (item.Length > 0) || isArray && len(item.Values) != item.Length {
		p.failf("the %d values do not fit the declared length of %s", len(item.Values), item.written(p.test.Arch))
	}
	return item
}

// atTypedLocation reports whether the word just read was a type: a location
// follows it, and not the index of an array.
func (s source) atTypedLocation() bool {
	if s.take("[") {
		return !s.atNumber()
	}
	return s.at("*") || s.at("%") || s.word() != ""
}

func (p *parser) locations() {
	if !p.keyword("locations") {
		return
	}
	p.expect("[")
	p.list("]", func() {
		shown := Shown{Ref: p.location()}
		shown.Type.Name = p.word()
		shown.Type.Pointer = p.take("*")
		p.test.Locations = append(p.test.Locations, shown)
	})
}
