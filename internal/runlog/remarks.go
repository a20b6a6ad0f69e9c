package runlog

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/concord-verify/concord/internal/model"
)

// ReadRemark sets the fields that a Target, Model or Checked line gives, from
// the text after the test's name. It passes over any other line.
func (r *Record) ReadRemark(word, text string) {
	switch word {
	case "Target": // which ends with the cores and the time
		parts := strings.Split(text, ", ")
		r.Target = strings.Join(parts[:max(1, len(parts)-2)], ", ")
		fmt.Sscanf(strings.TrimPrefix(text, r.Target), ", %d %s %f s", &r.Cores, new(string), &r.Seconds)
	case "Model":
		r.readRuling(text)
	case "Checked":
		r.readChecked(text)
	}
}

var rulingLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.*), \d+ of (\d+) allowed states seen(, \d+ forbidden)?(, \d+ unknown)?$`)
})

// readRuling reads the line that sums a ruling up. Its verdict stands even if the lines for its states are cut off.
func (r *Record) readRuling(text string) {
	match := rulingLine().FindStringSubmatch(text)
	if match == nil {
		r.Verdict, r.Doubt = new(model.Unknown), "the log's Model line cannot be read: "+text
		return
	}
	r.Model, r.Verdict = match[1], new(model.Allowed)
	fmt.Sscan(match[2], &r.Allowed)
	if match[3] != "" {
		r.Verdict = new(model.Forbidden)
	} else if match[4] != "" {
		r.Verdict, r.Doubt = new(model.Unknown), "the model could not judge all of its states"
	}
	r.AllowAll()
}

// readChecked reads the verdict on recorded runs. If the states have one too, the worse stands.
func (r *Record) readChecked(text string) {
	comma, verdict := max(0, strings.LastIndex(text, ", ")), model.Unknown
	if verdict.UnmarshalText([]byte(strings.TrimPrefix(text[comma:], ", "))) != nil {
		verdict = model.Unknown
	}
	if r.Verdict == nil && verdict == model.Allowed {
		r.AllowAll()
	}
	if r.Verdict == nil || *r.Verdict != model.Forbidden && verdict != model.Allowed {
		r.Model, r.Verdict = text[:comma], &verdict
	}
}

// AllowAll gives each state the verdict that it has unless a later line says otherwise.
func (r *Record) AllowAll() {
	for i := range r.States {
		r.States[i].Verdict = new(model.Allowed)
	}
}
