package cycle

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// edge returns e with plain annotations.
func (v *Vocabulary) edge(e Edge) Edge {
	e.Source, e.Target = v.Plain(), v.Plain()
	return e
}

func (v *Vocabulary) communication(kind Kind, com Com, external bool) Edge {
	return v.edge(Edge{Kind: kind, Com: com, External: external, From: choose(com == Fr, Read, Write), To: choose(com == Rf, Read, Write)})
}

// ordered returns an edge along a thread. The fence may be nil.
func (v *Vocabulary) ordered(f *Fence, moves bool, from, to Dir) Edge {
	return v.edge(Edge{Kind: choose(f == nil, ProgramOrder, Fenced), Fence: f, Moves: moves, From: from, To: to})
}

func (v *Vocabulary) dependent(d *Dependency, moves bool, to Dir) Edge {
	return v.edge(Edge{Kind: Dependent, Dependency: d, Moves: moves, From: Read, To: to})
}

func (v *Vocabulary) hat() Edge { return v.edge(Edge{Kind: Hat, External: true, From: Read, To: Read}) }

// reaches reports whether a dependency can lead to an access of some direction.
func (d *Dependency) reaches(to Dir) bool { return d.Flow != Data || to == Write }

// define adds a sequence to those that each of the names stands for.
func (v *Vocabulary) define(s Sequence, names ...string) {
	for _, name := range names {
		v.names[name] = append(v.names[name], s)
	}
}

// wildcards returns prefix followed by each way to write the letters, any of
// which may be a star.
func wildcards(prefix string, letters ...string) []string {
	if len(letters) == 0 {
		return []string{prefix}
	}
	return append(wildcards(prefix+letters[0], letters[1:]...), wildcards(prefix+"*", letters[1:]...)...)
}

// addNames defines every word that a list of edges may hold.
func (v *Vocabulary) addNames() {
	v.names = make(map[string][]Sequence, 128*len(v.Fences))
	for com := Rf; com <= Co; com++ {
		for _, name := range choose(com == Co, []string{"Co", "Ws"}, []string{com.String()}) {
			v.define(Sequence{v.communication(Communication, com, false)}, name+"i", name)
			v.define(Sequence{v.communication(Communication, com, true)}, name+"e", name)
			v.define(Sequence{v.communication(Leave, com, true)}, name+"Leave")
			v.define(Sequence{v.communication(Back, com, true)}, name+"Back")
		}
	}
	v.define(Sequence{v.hat()}, "Hat")
	for _, f := range v.Fences {
		v.define(Sequence{v.edge(Edge{Kind: Insert, Fence: f})}, f.Name)
	}
	for _, u := range v.Updates {
		v.define(Sequence{v.edge(Edge{Kind: Atomic, Update: u, From: Read, To: Write})}, u.Name, choose(u.tag == "rmw", "Rmw", "Amo"))
	}
	if _, ok := v.names["Amo"]; ok {
		v.names["Amo.Safe"] = slices.Concat(v.names["Amo.StAdd"], v.names["Amo.LdAdd"], v.names["Amo.Cas"], v.names["Amo.Swp"])
	}
	for _, from := range []Dir{Write, Read} {
		for _, to := range []Dir{Write, Read} {
			for _, moves := range []bool{false, true} {
				v.nameOrdered(moves, from, to)
			}
		}
	}
}

// nameOrdered defines the edges along a thread between two sorts of access.
func (v *Vocabulary) nameOrdered(moves bool, from, to Dir) {
	rfe, po := v.communication(Communication, Rf, true), v.ordered(nil, moves, from, to)
	place, dirs := po.place(), from.String()+to.String()
	suffixes := wildcards("", place, from.String(), to.String())
	add := func(prefix string, s ...Edge) {
		for _, suffix := range suffixes {
			v.define(s, prefix+suffix)
		}
	}
	list := func(e Edge, common bool) {
		if moves {
			v.define(Sequence{e}, choose(common, []string{"all" + dirs, "some" + dirs}, []string{"all" + dirs})...)
		}
	}

	add("Po", po)
	v.define(Sequence{po}, "Po")
	list(po, true)
	if from == Read {
		for _, d := range v.Dependencies {
			if e := v.dependent(d, moves, to); d.reaches(to) {
				v.define(Sequence{e}, append(wildcards("Dp"+d.Name, place, to.String()), "Dp"+d.Name)...)
				if to == Write {
					v.define(Sequence{e, rfe}, "BCDp"+d.Name+place+"W", "BCDp"+d.Name+"*W")
				}
				list(e, d == v.dependency(choose(to == Read, Address, Data)))
			}
		}
		v.nameUsualDependencies(moves, to)
	}
	add("Fence", v.ordered(v.Strongest, moves, from, to))
	for _, f := range v.Fences {
		e := v.ordered(f, moves, from, to)
		add(f.Name, e)
		list(e, f.common)
		if f.cumulative && from == Read {
			add("AC"+f.Name, rfe, e)
		}
		if f.cumulative && to == Write {
			add("BC"+f.Name, e, rfe)
		}
		if f.cumulative && from == Read && to == Write {
			add("ABC"+f.Name, rfe, e, rfe)
		}
	}
}

// nameUsualDependencies defines words such as DpdR and CtrldW, which leave
// the choice of dependency to the architecture.
func (v *Vocabulary) nameUsualDependencies(moves bool, to Dir) {
	if v.Dependencies == nil {
		return
	}
	add := func(prefix string, toRead, toWrite Flow) {
		for _, name := range wildcards(prefix, choose(moves, "d", "s")) {
			v.define(Sequence{v.dependent(v.dependency(choose(to == Read, toRead, toWrite)), moves, to)}, name+to.String())
			v.define(Sequence{v.dependent(v.dependency(toRead), moves, to)}, name+"*")
		}
	}
	add("Dp", Address, Data)
	add("Ctrl", ControlSync, Control)
}

// Words lists the names of edges, without annotations.
func (v *Vocabulary) Words() []string { return slices.Sorted(maps.Keys(v.names)) }

// lookup returns what a word stands for: a name, perhaps with the annotations
// of its two accesses after it, or else one annotation.
func (v *Vocabulary) lookup(word string) ([]Sequence, error) {
	if list, ok := v.names[word]; ok {
		return list, nil
	}
	for end := min(len(word)-2, longestWord); end > 0; end-- {
		if list, ok := v.names[word[:end]]; ok {
			if source, target, ok := v.annotationPair(word[end:]); ok {
				return annotated(word, list, source, target)
			}
		}
	}
	if a := v.annotationNamed(word); a != nil {
		return []Sequence{{{Kind: Marker, Source: a, Target: a}}}, nil
	}
	return nil, v.unknown(word)
}

// longestWord bounds the length of a name.
const longestWord = 40

func annotated(word string, list []Sequence, source, target *Annotation) ([]Sequence, error) {
	var out []Sequence
	for _, s := range list {
		if len(s) > 1 || s[0].Kind == Insert {
			return nil, fmt.Errorf("%s: only an edge between two accesses takes annotations", word)
		}
		e := s[0]
		e.Source, e.Target = source, target
		out = append(out, Sequence{e})
	}
	return out, nil
}

func (v *Vocabulary) annotationNamed(name string) *Annotation {
	if i := slices.IndexFunc(v.Annotations, func(a *Annotation) bool { return a.Name == name }); i >= 0 {
		return v.Annotations[i]
	}
	return nil
}

// annotationPair splits text into two annotations, the first as long as can be.
func (v *Vocabulary) annotationPair(text string) (source, target *Annotation, ok bool) {
	for end := min(len(text)-1, longestWord); end > 0; end-- {
		if source, target = v.annotationNamed(text[:end]), v.annotationNamed(text[end:]); source != nil && target != nil {
			return source, target, true
		}
	}
	return nil, nil, false
}

// unknown explains why a word is not an edge.
func (v *Vocabulary) unknown(word string) error {
	switch word {
	case "Store", "Read", "Write", "R", "W", "PPO":
		return fmt.Errorf("the pseudo-edge %s is not supported", word)
	}
	for _, lacking := range []struct{ feature, marks string }{
		{"pairs of registers", "Pa"}, {"page tables", "Pte TLBI"}, {"code changes", "CacheSync DC. IC. Iff Irf Fif Ifr"},
		{"guarded control stacks", "GCSB"},
	} {
		if slices.ContainsFunc(strings.Fields(lacking.marks), func(mark string) bool { return strings.Contains(word, mark) }) {
			return fmt.Errorf("the edge %.64s is not supported: it needs %s", word, lacking.feature)
		}
	}
	return fmt.Errorf("%.64q is not an edge that concord knows for %s; -show edges and -show annotations list them", word, v.Arch)
}
