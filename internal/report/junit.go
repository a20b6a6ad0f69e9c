package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"strconv"
)

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Time     junitSeconds `xml:"time,attr"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    junitSeconds `xml:"time,attr"`
	Failure *junitFault  `xml:"failure"`
	Error   *junitFault  `xml:"error"`
	Skipped *junitFault  `xml:"skipped"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junitSeconds has no exponent, which readers of JUnit refuse.
type junitSeconds float64

func (s junitSeconds) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(s), 'f', 3, 64), nil
}

// WriteJUnit writes a suite for each device, and one for faults in the inputs.
// What was not judged is an error, since many systems count a skip as fine.
func (r *Report) WriteJUnit(w io.Writer) error {
	file, suites := junitFile{junitCounts: junitCounts{Name: r.Title}}, map[string]*junitSuite{}
	for i, device := range r.devices() {
		e := &r.entries[i]
		if e.Status == Informative {
			continue
		}
		device = cmp.Or(device, "inputs")
		suite := suites[device]
		if suite == nil {
			suite = &junitSuite{junitCounts: junitCounts{Name: device}}
			suites[device], file.Suites = suite, append(file.Suites, suite)
		}
		c := junitCase{Name: e.Name, Class: device, Time: junitSeconds(e.Seconds)}
		switch fault := (junitFault{e.Message, e.Evidence}); e.Status {
		case Failed:
			c.Failure = new(fault)
		case Unjudged, Broken:
			c.Error = new(fault)
		case Skipped:
			c.Skipped = new(fault)
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
		suite.count(c)
		file.count(c)
	}

	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	_, _ = io.WriteString(w, xml.Header) // the next writes fail too
	if err := encoder.Encode(file); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func (n *junitCounts) count(c junitCase) {
	n.Tests, n.Time = n.Tests+1, n.Time+c.Time
	if c.Failure != nil {
		n.Failures++
	} else if c.Error != nil {
		n.Errors++
	}
}
