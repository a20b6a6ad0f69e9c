package hunt

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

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
	// Learnt holds the generator's exported fields, as a gob.
	Learnt   []byte `json:"learnt"`
	Checksum uint32 `json:"checksum"` // its CRC-32
}

// A sight is a finding by its cause before shrinking.
type sight struct {
	Cause  string `json:"cause"`
	Folder string `json:"folder"` // its name
	Count  int    `json:"count"`
	After  Spent  `json:"after"`
}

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
	case err != nil || s.Format != Format || s.Checksum != crc32.ChecksumIEEE(s.Learnt):
		err = errors.New("it is damaged, or is not the state of a hunt; without it, the hunt starts again and keeps its findings")
	default:
		return s, nil
	}
	return nil, &textfile.Error{File: path, Err: err}
}

// SeedIn returns the seed of the campaign in a folder, if it can read one.
func SeedIn(dir string) (seed uint64, ok bool) {
	if s, _ := readState(dir); s != nil {
		return s.Settings.Seed, true
	}
	return 0, false
}

// restore takes up a saved campaign.
func (c *Campaign) restore(s *state) error {
	if s.Settings.String() != c.Settings.String() {
		return fmt.Errorf("%s holds another hunt: resume it with %s, or give another folder to -o", c.Dir, s.Settings)
	}
	if len(s.Learnt) > 0 {
		if err := gob.NewDecoder(bytes.NewReader(s.Learnt)).Decode(c.search.generator); err != nil {
			return &textfile.Error{File: filepath.Join(c.Dir, StateFile), Err: fmt.Errorf("it is damaged: %w", err)}
		}
	}
	c.search.Progress, c.search.names, c.sighted = s.Progress, s.Counters, s.Sighted
	return nil
}

func (c *Campaign) save() error {
	var learnt bytes.Buffer
	if c.Generator != "random" { // which has no field to export
		if err := gob.NewEncoder(&learnt).Encode(c.search.generator); err != nil {
			return err
		}
	}
	return c.write(StateFile, state{Format, c.Settings, c.search.Progress, c.search.names, c.sighted, learnt.Bytes(), crc32.ChecksumIEEE(learnt.Bytes())})
}

// write replaces a file of the campaign with a value as JSON, whole or not at all.
func (c *Campaign) write(name string, value any) error {
	draft, err := outfile.NewDraft(filepath.Join(c.Dir, name))
	if err != nil {
		return err
	}
	defer draft.Discard()
	if err := errors.Join(json.NewEncoder(draft).Encode(value), draft.Sync()); err != nil {
		return textfile.PathError(filepath.Join(c.Dir, name), err)
	}
	return draft.Commit(0o644)
}
