package logs

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/bits"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// MaxLine is the length in bytes of the longest line that a log may have.
const MaxLine = 16 << 20

// Read yields the results of a log as it reads them, and skips the text
// between them. A result that is cut or garbled yields a [*textfile.Error],
// and the rest follow. So does a log with no result at all.
func Read(file string, in io.Reader) iter.Seq2[*Result, error] {
	return ReadAround(file, in, func([]byte) {})
}

// ReadAround is Read, but passes on each line that it skips and that is not blank.
func ReadAround(file string, in io.Reader, aside func(line []byte)) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		r := &reader{file: file, lines: bufio.NewScanner(in), aside: aside}
		r.lines.Buffer(make([]byte, 64<<10), MaxLine)
		yielded := false
		for r.advance(); !r.ended; {
			if result, err := r.next(); result != nil || err != nil {
				if yielded = true; !yield(result, err) {
					return
				}
			}
		}
		switch err := r.lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			yield(nil, textfile.Errorf(file, r.number+1, "the line is longer than the limit of %d MiB", MaxLine>>20))
		case err != nil:
			yield(nil, r.errorf("the rest of the log cannot be read: %w", err))
		case r.banner > 0:
			yield(nil, r.unanswered())
		case !yielded:
			yield(nil, textfile.Errorf(file, 0, "the file holds no result of a test"))
		}
	}
}

// A reader looks at one line of a log at a time. It skips blank lines.
type reader struct {
	file   string
	lines  *bufio.Scanner
	aside  func([]byte)
	line   []byte // without the space round it
	number int
	gap    bool // a blank line came before it
	ended  bool
	banner int  // the line that announces a result that has not come yet
	lost   bool // the lines in hand belong to a result that was refused
	stateParser
}

func (r *reader) advance() {
	for r.gap = false; r.lines.Scan(); r.gap = true {
		r.number++
		if r.line = bytes.TrimSpace(r.lines.Bytes()); len(r.line) > 0 {
			return
		}
	}
	r.line, r.ended = nil, true
}

func (r *reader) errorf(format string, args ...any) error {
	return textfile.Errorf(r.file, r.number, format, args...)
}

func (r *reader) unanswered() error {
	return textfile.Errorf(r.file, r.banner, "no result follows this heading: the test did not finish, or the log is cut")
}

// after returns the rest of the line, if its first word is word.
func (r *reader) after(word string) ([]byte, bool) {
	if len(r.line) < len(word) || string(r.line[:len(word)]) != word {
		return nil, false
	}
	rest := r.line[len(word):]
	return bytes.TrimLeft(rest, " \t"), len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t'
}

func (r *reader) is(word string) bool {
	_, is := r.after(word)
	return is
}

// next deals with a line between results, and with the result that it begins.
func (r *reader) next() (result *Result, err error) {
	if result = r.header(); result != nil {
		r.banner = 0
		err = r.body(result)
		if r.lost = err != nil; r.lost {
			return nil, r.errorf("%s: %w", result.Name, err)
		}
		return result, nil
	}
	r.aside(r.lines.Bytes())
	_, _, opens := r.opening()
	switch {
	case r.line[0] == '%' && bytes.Contains(r.line, []byte("Results for")):
		if r.banner > 0 {
			err = r.unanswered()
		}
		r.banner = r.number
	case (opens || string(r.line) == "Witnesses") && !r.lost:
		r.lost, r.banner, err = true, 0, r.errorf("this line belongs to a result whose Test line is missing or garbled")
	case r.mayBeHeader():
		if r.advance(); r.ended && !r.gap {
			return nil, r.errorf("the log is cut")
		}
		return nil, nil
	}
	r.advance()
	return nil, err
}

// mayBeHeader reports whether the line is a Test line, or what a cut leaves of one.
func (r *reader) mayBeHeader() bool { return r.is("Test") || bytes.HasPrefix([]byte("Test"), r.line) }

// header returns the result that the line begins, if it is `Test name kind`.
func (r *reader) header() *Result {
	rest, ok := r.after("Test")
	if !ok {
		return nil
	}
	words := strings.Fields(string(rest))
	if len(words) == 0 || len(words) > 2 || litmus.CheckName(words[0]) != nil {
		return nil
	}
	result := &Result{Name: strings.TrimSuffix(words[0], ".litmus"), File: r.file, Line: r.number}
	switch strings.Join(words[1:], "") {
	case "Allow", "Allowed":
		result.Kind = Allow
	case "Forbid", "Forbidden":
		result.Kind = Forbid
	case "Require", "Required":
		result.Kind = Require
	case "", "Unknown", "Undefined", "???", "---":
	default:
		return nil
	}
	return result
}

// opening reads `States 4` or `Histogram (4 states)`. Old logs give no
// number, and it is then -1.
func (r *reader) opening() (states int, counted, ok bool) {
	rest, ok := r.after("States")
	if !ok {
		if rest, counted = r.after("Histogram"); !counted {
			return 0, false, false
		}
		rest = bytes.TrimSpace(bytes.TrimSuffix(bytes.Trim(rest, "() \t"), []byte("states")))
	}
	if len(rest) == 0 {
		return -1, counted, true
	}
	states, err := strconv.Atoi(string(rest))
	return states, counted, err == nil && states >= 0
}

var errCut = errors.New("the log is cut in the middle of this result")

// body reads what follows the Test line.
func (r *reader) body(result *Result) error {
	declared, opens := 0, false
	for !opens {
		if r.advance(); r.ended {
			return errCut
		}
		if r.header() != nil || string(r.line) == "Witnesses" {
			return errors.New("the result has no line that begins with States or Histogram")
		}
		declared, result.Counted, opens = r.opening()
	}
	if err := r.listing(result, declared); err != nil {
		return err
	}
	if err := r.witnesses(result); err != nil {
		return err
	}
	return r.trailer(result)
}

// listing reads the states, and the answer that ends them.
func (r *reader) listing(result *Result, declared int) error {
	var runs, overflow uint64
	r.reset()
	for r.advance(); !r.answer(result); r.advance() {
		if r.ended {
			return errCut
		}
		count, state, ok := splitCount(r.line)
		if ok != result.Counted {
			return fmt.Errorf("expected a state, or Ok or No, but found %.40q", r.line)
		}
		if runs, overflow = bits.Add64(runs, count, 0); overflow != 0 {
			return errOverflow
		}
		if err := r.add(result, state, count, ok && r.line[len(r.line)-len(state)-2] == '*'); err != nil {
			return err
		}
	}
	if declared == 1 && len(r.ends) == 0 && !result.Counted && r.gap {
		result.States = []State{{Count: 1}} // with no locations, a state is a blank line
		return nil
	}
	if declared >= 0 && declared != len(r.ends) {
		return fmt.Errorf("%d states are announced but %d are listed", declared, len(r.ends))
	}
	result.States = r.states()
	return nil
}

// splitCount parts a line of a histogram, such as `40 *>0:X0=1;`. Any other
// line is a state that counts once.
func splitCount(line []byte) (count uint64, state []byte, ok bool) {
	digits := 0
	for digits < len(line) && isDigit(line[digits]) {
		digits++
	}
	rest := bytes.TrimLeft(line[digits:], " \t")
	if len(rest) < 2 || rest[1] != '>' || rest[0] != ':' && rest[0] != '*' {
		return 1, line, false
	}
	count, err := strconv.ParseUint(string(line[:digits]), 10, 64)
	return count, rest[2:], err == nil
}

// answer reads a line such as `Ok` or `Loop No`.
func (r *reader) answer(result *Result) bool {
	if r.ended || isDigit(r.line[0]) || r.line[len(r.line)-1] == ';' {
		return false
	}
	word, partial := r.after("Loop")
	if !partial {
		word = r.line
	}
	word, _, _ = bytes.Cut(word, []byte(" "))
	switch string(word) {
	case "Ok", "Succeeded":
		result.Answer = Ok
	case "No", "Failed":
		result.Answer = No
	case "Undef", "Undefined":
		result.Answer = Undefined
	case "??":
	default:
		return false
	}
	result.Partial = partial
	return true
}

// witnesses reads `Witnesses` and `Positive: 1 Negative: 3`, which the
// oldest logs lack.
func (r *reader) witnesses(result *Result) error {
	if r.advance(); !r.is("Witnesses") {
		return nil
	}
	if r.advance(); r.ended {
		return errCut
	}
	rest, labelled := bytes.CutPrefix(r.line, []byte("Positive:"))
	positive, negative, _ := strings.Cut(string(rest), "Negative:")
	var first, second error
	result.Positive, first = strconv.ParseUint(strings.Trim(positive, ", \t"), 10, 64)
	result.Negative, second = strconv.ParseUint(strings.TrimSpace(negative), 10, 64)
	if !labelled || first != nil || second != nil {
		return fmt.Errorf("expected `Positive: 1 Negative: 3` or its like but found %.40q", r.line)
	}
	// The merged log of a model has counts, but they count logs and not runs.
	runs, sum := result.Runs(), result.Positive+result.Negative
	if result.Counted && sum != runs && runs > uint64(len(result.States)) {
		return fmt.Errorf("the histogram has %d runs but the witnesses add up to %d", runs, sum)
	}
	r.advance()
	return nil
}

// trailer reads the condition, the hash and the time, in any order and among
// any other lines.
func (r *reader) trailer(result *Result) error {
	hashed, closed := false, false
	for ; !r.ended && !(hashed && result.Timed); r.advance() {
		if _, _, opens := r.opening(); opens || r.line[0] == '%' || r.mayBeHeader() {
			return nil
		}
		closed = closed || r.gap && result.Condition != ""
		if rest, ok := r.after("Condition"); ok && result.Condition == "" {
			result.Condition = withoutAnswer(string(rest))
		} else if rest, ok := r.after("Time"); ok && !result.Timed {
			seconds, err := strconv.ParseFloat(string(rest[bytes.LastIndexAny(rest, " \t")+1:]), 64)
			result.Seconds, result.Timed = seconds, err == nil && seconds >= 0 && seconds < 1e18 && bytes.ContainsAny(rest, " \t")
		} else if r.is("Partial") && !result.Counted {
			result.Partial = true
		} else if rest, ok := r.after("Topology"); ok {
			if hits, placement, ok := splitCount(rest); ok {
				if result.Topologies == nil {
					result.Topologies = map[string]uint64{}
				}
				result.Topologies[string(bytes.TrimSpace(placement))] += hits
			}
		} else if key, hash, ok := bytes.Cut(r.line, []byte("=")); ok && !hashed && bytes.EqualFold(bytes.TrimSpace(key), []byte("Hash")) {
			if hashed, result.Hash = true, string(bytes.TrimSpace(hash)); result.Hash == "NOHASH" {
				result.Hash = ""
			}
		} else {
			r.aside(r.lines.Bytes())
		}
	}
	// A histogram ends with its time, and a model's result with its hash.
	const hashLength = 32
	whole := result.Counted && result.Timed || !result.Counted && len(result.Hash) == hashLength
	// Failing that, a blank line ends it, but not the one that follows Ok or No.
	begun := result.Kind == NoKind || result.Condition != "" || result.Timed || hashed
	if r.ended && !whole && !(begun && (closed || r.gap)) {
		return errCut
	}
	return nil
}

// withoutAnswer drops `is validated` and its like from the end of a condition.
func withoutAnswer(condition string) string {
	for _, ending := range []string{"validated", "NOT", "not", "is"} {
		rest, found := strings.CutSuffix(condition, ending)
		if !found && ending == "validated" {
			break
		}
		condition = strings.TrimRight(rest, " \t")
	}
	return strings.ReplaceAll(condition, "\t", " ")
}
