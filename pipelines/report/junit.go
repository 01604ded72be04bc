package report

import (
	"encoding/xml"
	"strconv"
	"strings"
	"time"
)

type junitCounts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name      string `xml:"name,attr"`
	Timestamp string `xml:"timestamp,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    seconds       `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// seconds never has an exponent, which JUnit's readers refuse.
type seconds float64

func (s seconds) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(s), 'f', 3, 64), nil
}

func (c *junitCounts) add(one junitCase) {
	c.Tests, c.Time = c.Tests+1, c.Time+one.Time
	if one.Failure != nil {
		c.Failures++
	} else if one.Skipped != nil {
		c.Skipped++
	}
}

// junit has a suite for each component. Builds and packagings are cases too, or a
// run that never reached its tests would look green.
func (r Run) junit(logs map[string]string) ([]byte, error) {
	all, suites := junitSuites{Name: r.Stack}, map[string]*junitSuite{}
	for _, task := range r.Tasks {
		one := junitCase{Name: task.Name, Class: r.Stack + "." + task.Component, Time: seconds(task.Seconds)}
		reason := Printable(task.Reason)
		headline, _, _ := strings.Cut(reason, "\n")
		switch task.Status {
		case Failed:
			one.Failure = &junitMessage{headline, strings.TrimSpace(reason + "\n\n" + logs[task.Name])}
		case Skipped, NotRun:
			one.Skipped = &junitMessage{Message: string(task.Status) + ": " + headline}
		}
		suite := suites[task.Component]
		if suite == nil {
			suite = &junitSuite{Name: task.Component, Timestamp: r.Started.UTC().Format(time.DateOnly + "T" + time.TimeOnly)}
			suites[task.Component], all.Suites = suite, append(all.Suites, suite)
		}
		suite.Cases = append(suite.Cases, one)
		suite.add(one)
		all.add(one)
	}
	data, err := xml.MarshalIndent(all, "", " ")
	return append(append([]byte(xml.Header), data...), '\n'), err
}
