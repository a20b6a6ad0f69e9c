package cat

// An exprKind says which fields of an expr matter.
type exprKind uint8

const (
	nameExpr     exprKind = iota // text
	tagExpr                      // text
	emptyExpr                    // 0
	universeExpr                 // _
	operatorExpr                 // text, and one or two args
	setExpr                      // args
	tupleExpr                    // args
	callExpr                     // the function and its argument
	funExpr                      // pattern, and the body; text names the function
	letExpr                      // group, and the body
	tryExpr                      // the attempt and the fallback
	ifExpr                       // the condition and the two results
	variantExpr                  // text; like the operators of conditions, only as one
	matchTagExpr                 // the subject and a result for each of tags
	matchSetExpr                 // the subject, the result for {}, and that for pattern
)

type expr struct {
	position
	kind    exprKind
	text    string
	args    []*expr
	pattern pattern
	group   *group
	tags    []string
}

// A pattern names a value, or each part of a tuple if it has not exactly one name.
type pattern []string

// wildcard is the name that binds nothing and the tag that matches all.
const wildcard = "_"

// A group is the definitions of one let.
type group struct {
	recursive bool
	names     []pattern
	values    []*expr
}

// A statementKind says which fields of a statement matter.
type statementKind uint8

const (
	letStatement       statementKind = iota // group
	checkStatement                          // rule, name and value
	showStatement                           // name and value
	unshowStatement                         // name
	includeStatement                        // name, and its one block
	procedureStatement                      // name, pattern, recursive, and its one block
	callStatement                           // name, and a value that is a callExpr
	forallStatement                         // name, value, and its one block
	withStatement                           // name and value
	ifStatement                             // value, and two blocks
	matchStatement                          // value, and a block for each of tags
)

type statement struct {
	position
	rule
	kind      statementKind
	name      string
	value     *expr
	group     *group
	pattern   pattern
	recursive bool
	tags      []string
	blocks    []block
}

type block []*statement

// A rule is what a check asks, and what comes of it.
type rule struct {
	test    Test
	negated bool
	effect  effect
}

// A Test is a property of a relation.
type Test string

// The tests, by their keywords.
const (
	Acyclic     Test = "acyclic"
	Irreflexive Test = "irreflexive"
	Empty       Test = "empty"
)

type effect uint8

const (
	rejects   effect = iota // an execution that fails
	flags                   // an execution that passes
	undefines               // an execution that fails
	asserts                 // that no execution fails
)

// A file is the text of a model or of something that it includes.
type file struct {
	arch      string // the first word of the title
	registers bool   // it says catdep
	body      block
}
