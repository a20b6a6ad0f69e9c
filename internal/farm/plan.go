package farm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// format is the version of a farm's folder.
const format = 1

// A plan is written once. How far a farm has come is only ever read from its
// parts and from Slurm, so there is no moment at which a kill could spoil it.
type plan struct {
	Format  int       `json:"concord_farm"`
	Concord string    `json:"version"`
	Seed    int       `json:"seed"`
	Begun   time.Time `json:"begun"`
}

func newPlan(version string) plan {
	return plan{Format: format, Concord: version, Seed: rand.N(math.MaxInt32), Begun: time.Now().Truncate(time.Second)}
}

func parsePlan(text []byte) (p plan, err error) {
	switch err = json.Unmarshal(text, &p); {
	case p.Format > format:
		return p, fmt.Errorf("this farm has format %d, and this concord reads format %d", p.Format, format)
	case err != nil || p.Format != format || p.Seed < 0 || p.Seed > math.MaxInt32:
		return p, errors.New("not the plan of a farm")
	}
	return p, nil
}

// stemOf returns how the folders of a job's farms are named, by which one is found again.
func stemOf(command []string, shards int, home string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %d %q", command, shards, home))
	return fmt.Sprintf("%s-%x-", command[0], digest[:6])
}
