package deb

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// commonLicense is one that every Debian system has, so that Policy 12.5 wants
// a reference to it and no copy.
type commonLicense struct {
	file  string         // in /usr/share/common-licenses
	id    *regexp.Regexp // in an SPDX expression
	terms *regexp.Regexp // nil if lintian accepts a copy
}

func common(file, id, terms string) commonLicense {
	license := commonLicense{file: file, id: regexp.MustCompile(`(?i)(^|[\s(])` + regexp.QuoteMeta(id))}
	if terms != "" {
		license.terms = regexp.MustCompile(`(?s)` + strings.ReplaceAll(terms, " ", `\s+`))
	}
	return license
}

const toEndOfTerms = ".*?END OF TERMS AND CONDITIONS"

var commonLicenses = []commonLicense{
	common("Apache-2.0", "Apache-2.0", "Apache License Version 2.0, January 2004"+toEndOfTerms),
	common("CC0-1.0", "CC0-1.0", ""),
	common("GFDL-1.2", "GFDL-1.2", "GNU Free Documentation License Version 1.2, November 2002.*?ADDENDUM:"),
	common("GFDL-1.3", "GFDL-1.3", ""),
	common("GPL-1", "GPL-1.0", "GNU GENERAL PUBLIC LICENSE Version 1, February 1989"+toEndOfTerms),
	common("GPL-2", "GPL-2.0", "GNU GENERAL PUBLIC LICENSE Version 2, June 1991"+toEndOfTerms),
	common("GPL-3", "GPL-3.0", "GNU GENERAL PUBLIC LICENSE Version 3, 29 June 2007"+toEndOfTerms),
	common("LGPL-2", "LGPL-2.0", "GNU LIBRARY GENERAL PUBLIC LICENSE Version 2, June 1991"+toEndOfTerms),
	common("LGPL-2.1", "LGPL-2.1", "GNU LESSER GENERAL PUBLIC LICENSE Version 2.1, February 1999"+toEndOfTerms),
	common("LGPL-3", "LGPL-3.0", ""),
	common("MPL-1.1", "MPL-1.1", ""),
	common("MPL-2.0", "MPL-2.0", ""),
}

func (c commonLicense) reference() string {
	return fmt.Sprintf("On Debian systems, the full text of the %s license is in\n/usr/share/common-licenses/%[1]s.", c.file)
}

// copyright is free-form, as the machine-readable format has no brackets and so
// cannot say every SPDX expression.
func (d Docs) copyright() string {
	heading := "Name: " + d.Source
	if homepage := oneLine(d.Homepage); homepage != "" {
		heading += "\nSource: " + homepage
	}
	if license := oneLine(d.License); license != "" {
		heading += "\nLicense: " + license
	}
	var texts []string
	for _, text := range d.LicenseTexts {
		text = plainText(text)
		for _, license := range commonLicenses {
			// Only the terms go: what surrounds them may be a notice or an exception.
			if license.terms != nil {
				text = license.terms.ReplaceAllLiteralString(text, license.reference())
			}
		}
		if text = strings.TrimSpace(text); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	quoted := strings.Join(texts, "\n")
	paragraphs := append([]string{heading, d.notices(quoted)}, texts...)
	for _, license := range commonLicenses {
		if license.id.MatchString(d.License) && !strings.Contains(quoted, license.reference()) {
			paragraphs = append(paragraphs, license.reference())
		}
	}
	paragraphs = slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" })
	return strings.Join(paragraphs, "\n\n") + "\n"
}

var (
	datedNotice = regexp.MustCompile(`(?i)(copyright|©).*\b\d{4}\b`)
	noticeStart = regexp.MustCompile(`(?i)^(copyright\b:?|©|\(c\)|\s)*`)
	year        = regexp.MustCompile(`\b\d{4}\b`)
)

// notices returns the copyright lines that the licence texts do not supply.
func (d Docs) notices(licenseTexts string) string {
	holders := strings.TrimSpace(plainText(d.Copyright))
	if holders == "" && !datedNotice.MatchString(licenseTexts) {
		holders = "the authors of " + d.Source
	}
	var notices []string
	for line := range strings.Lines(holders) {
		switch holder := oneLine(noticeStart.ReplaceAllString(line, "")); {
		case datedNotice.MatchString(line):
			notices = append(notices, oneLine(line))
		case year.MatchString(holder):
			notices = append(notices, "Copyright "+holder)
		case holder != "":
			notices = append(notices, fmt.Sprintf("Copyright %d %s", d.Time.UTC().Year(), holder))
		}
	}
	return strings.Join(notices, "\n")
}
