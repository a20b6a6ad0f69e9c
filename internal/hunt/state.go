package hunt

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/outfile"
	"github.com/concord-verify/concord/internal/textfile"
)

// Format is the version of a campaign's state.
const Format = 1

// The files of a campaign, beside the folders of its findings.
const (
	StateFile   = "hunt.state"
	SummaryFile = "summary.json"
	lockFile    = ".lock"
)

// A state is what the StateFile holds, as JSON.
type state struct {
	Format   int      `json:"concord_hunt"`
	Settings Settings `json:"settings"`
	Progress Progress `json:"progress"`
	// Counters names the counts of the progress.
	Counters []string `json:"counters"`
	Sighted  []sight  `json:"findings"`
	// Learnt holds the generator's exported fields, as a gob in gzip.
	Learnt []byte `json:"learnt"`
}

var errDamaged = errors.New("it is damaged, or is not the state of a hunt; without it, the hunt starts again and keeps its findings")

// readState returns nil if the folder holds no campaign.
func readState(dir string) (*state, error) {
	path := filepath.Join(dir, StateFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, textfile.PathError(path, err)
	}
	s := new(state)
	switch err = json.Unmarshal(data, s); {
	case s.Format > Format:
		err = fmt.Errorf("it has format %d, and this concord reads format %d", s.Format, Format)
	case err != nil || s.Format != Format:
		err = errDamaged
	default:
		return s, nil
	}
	return nil, &textfile.Error{File: path, Err: err}
}

// SeedIn returns the seed of the campaign in a folder, if it can read one.
func SeedIn(dir string) (seed uint64, ok bool) {
	if s, _ := readState(dir); s != nil && dir != "" {
		return s.Settings.Seed, true
	}
	return 0, false
}

// SoFar sums up the campaign in a folder as it was last saved, though it may still be running.
func SoFar(dir string) (Summary, error) {
	s, err := readState(dir)
	if s == nil {
		return Summary{}, cmp.Or(err, textfile.PathError(filepath.Join(dir, StateFile), fs.ErrNotExist))
	}
	if err := s.openFindings(dir); err != nil {
		return Summary{}, err
	}
	return s.summary(), nil
}

// openFindings opens their folders, but for any that a user has taken away.
func (s *state) openFindings(dir string) (err error) {
	for i := range s.Sighted {
		if path := filepath.Join(dir, s.Sighted[i].Folder); outfile.Exists(path) {
			if s.Sighted[i].folder, err = finding.Open(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// summary leaves out why the campaign has stopped.
func (s *state) summary() Summary {
	sum := Summary{
		Kind: "hunt", Settings: s.Settings, Spent: s.Progress.Spent, TotalCycles: s.Progress.Cycles,
		Coverage: s.Progress.named(s.Counters), Timeline: s.Progress.Timeline, Findings: []Finding{},
	}
	for _, sight := range s.Sighted {
		sum.note(sight.finding())
		sum.Cycles = s.Sighted[0].After.Cycles
	}
	return sum
}

// state returns all but what the generator has learnt.
func (c *Campaign) state() *state {
	return &state{Format: Format, Settings: c.Settings, Progress: c.search.Progress, Counters: c.search.names, Sighted: c.sighted}
}

// restore takes up a saved campaign.
func (c *Campaign) restore(s *state) error {
	if s.Settings.String() != c.Settings.String() {
		return fmt.Errorf("%s holds another hunt: resume it with %s, or give another folder to -o", c.Dir, s.Settings)
	}
	if err := c.recall(s.Learnt); err != nil {
		return &textfile.Error{File: filepath.Join(c.Dir, StateFile), Err: errDamaged}
	}
	c.search.Progress, c.search.names, c.sighted = s.Progress, s.Counters, s.Sighted
	return s.openFindings(c.Dir)
}

// recall gives the generator what it had learnt, once gzip's checksum has vouched for that.
func (c *Campaign) recall(learnt []byte) error {
	reader, err := gzip.NewReader(bytes.NewReader(learnt))
	if err != nil {
		return err
	}
	if learnt, err = io.ReadAll(reader); err != nil || len(learnt) == 0 {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(learnt)).Decode(c.search.generator)
}

func (c *Campaign) save() error {
	var learnt bytes.Buffer
	writer, err := gzip.NewWriterLevel(&learnt, gzip.BestSpeed)
	if err == nil {
		err = gob.NewEncoder(writer).Encode(c.search.generator)
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		return err
	}
	s := c.state()
	s.Learnt = learnt.Bytes()
	return c.write(StateFile, s)
}

// write replaces a file of the campaign with a value as JSON, whole or not at all.
func (c *Campaign) write(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return outfile.Store(c.Dir, outfile.File{Name: name, Text: string(text) + "\n"})
}
