package runlog

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/concord-verify/concord/internal/logs"
	"github.com/concord-verify/concord/internal/model"
	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/internal/textfile"
)

// An Earlier holds the results of a run that is to be resumed.
type Earlier map[Identity]*Finished

// An Identity tells a test from all others.
type Identity struct{ Name, Hash string }

// A Finished is a whole result in an earlier log.
type Finished struct {
	// Text is the block or the line of JSON, as it was printed.
	Text string
	// Holds is set if the test's condition does.
	Holds bool

	where, model string
	verdict      model.Verdict
	hasFault     bool
}

func finished(text string, r *Record, hasFault bool) *Finished {
	// With no model, nothing is forbidden or unknown.
	return &Finished{text, r.Ok, r.Target, r.Model, *cmp.Or(r.Verdict, new(model.Allowed)), hasFault}
}

// IsViolation reports whether the device did anything wrong.
func (f *Finished) IsViolation() bool { return f.hasFault || f.verdict == model.Forbidden }

// Stands reports whether the result is that of a target, and was fully judged
// by a model. An empty name stands for no model.
func (f *Finished) Stands(where, modelName string) bool {
	return f.where == where && (f.hasFault || f.model == modelName && f.verdict != model.Unknown)
}

// ReadEarlier reads what run has printed, as text or as JSON. It leaves out
// any result that is cut or damaged, which then runs again.
func ReadEarlier(path string, isJSON bool) (Earlier, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	defer file.Close()
	earlier, lines := Earlier{}, bufio.NewScanner(textfile.NewReader(file))
	lines.Buffer(nil, logs.MaxLine)
	if isJSON {
		earlier.readRecords(lines)
	} else {
		earlier.readBlocks(lines)
	}
	switch {
	case lines.Err() != nil:
		return nil, textfile.PathError(path, lines.Err())
	case len(earlier) == 0:
		return nil, textfile.PathError(path, errors.New("the file holds no result to resume from; -json must be given to both runs, or to neither"))
	}
	return earlier, nil
}

// add keeps a violation, if a test has two results.
func (e Earlier) add(test Identity, f *Finished) {
	if e[test] == nil || !e[test].IsViolation() {
		e[test] = f
	}
}

func (e Earlier) readRecords(lines *bufio.Scanner) {
	for lines.Scan() {
		r := Record{Report: new(sim.Report)}
		if json.Unmarshal(lines.Bytes(), &r) == nil && r.Status == "ran" {
			e.add(Identity{r.Name, r.Hash}, finished(lines.Text()+"\n", &r, r.Fault != nil || r.Failure != nil))
		}
	}
}

// readBlocks splits a log at its trailer, and at each heading of three lines.
func (e Earlier) readBlocks(lines *bufio.Scanner) {
	var block []string
	for lines.Scan() {
		line := lines.Text()
		if strings.HasPrefix(line, "Machine:") || strings.HasPrefix(line, "%%") && !isHeading(block) {
			e.addBlock(block)
			block = nil
		}
		block = append(block, line)
	}
	e.addBlock(block)
}

func isHeading(lines []string) bool {
	return len(lines) == 2 && strings.HasPrefix(lines[1], "% Results for ")
}

func (e Earlier) addBlock(lines []string) {
	text := strings.Join(lines, "\n") + "\n"
	if !strings.HasSuffix(text, "\n\n") {
		return // it is cut
	}
	for result, err := range logs.Read("", strings.NewReader(text)) {
		if err != nil {
			return
		}
		r, hasFault := Record{Ok: result.Answer == logs.Ok}, false
		for _, line := range lines {
			word, rest, _ := strings.Cut(line, " ")
			if remark, ok := strings.CutPrefix(rest, result.Name+" "); ok {
				r.ReadRemark(word, remark)
				hasFault = hasFault || word == "Failure"
			}
		}
		e.add(Identity{result.Name, result.Hash}, finished(text, &r, hasFault))
	}
}
