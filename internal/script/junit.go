package script

import (
	"encoding/xml"
	"strconv"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    string       `xml:"time,attr"`
	Failure *junitReason `xml:"failure"`
	Skipped *junitReason `xml:"skipped"`
}

type junitReason struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns results as the XML that CI services read.
func JUnit(results []*Result) ([]byte, error) {
	suite := junitSuite{Name: "duovar", Tests: len(results)}
	for _, r := range results {
		c := junitCase{Name: r.File, Class: suite.Name, Time: strconv.FormatFloat(r.Took.Seconds(), 'f', 3, 64)}
		if r.Err != nil {
			reason := &junitReason{Text: r.Report()}
			reason.Message, _, _ = strings.Cut(reason.Text, "\n")
			if r.Skipped {
				c.Skipped = reason
				suite.Skipped++
			} else {
				c.Failure = reason
				suite.Failures++
			}
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(suite, "", "  ")
	return append([]byte(xml.Header), append(text, '\n')...), err
}
