package starter

import (
	"cmp"
	"io/fs"
	"regexp"
	"strings"
)

var licenseFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying)([.-].*)?$`)

// licenseSigns are tried in order, since licences quote and extend one another.
// A GNU text does not say whether later versions are allowed.
var licenseSigns = []struct{ id, pattern string }{
	{"Apache-2.0 WITH LLVM-exception", `apache license.*llvm exceptions`},
	{"MPL-2.0", `mozilla public license,? version 2\.0`},
	{"AGPL-3.0-only", `gnu affero general public license version 3`},
	{"LGPL-3.0-only", `gnu lesser general public license version 3`},
	{"LGPL-2.1-only", `gnu lesser general public license version 2\.1`},
	{"GPL-3.0-only", `gnu general public license version 3`},
	{"GPL-2.0-only", `gnu general public license version 2`},
	{"Apache-2.0", `apache license,? version 2\.0`},
	{"BSL-1.0", `boost software license`},
	{"NCSA", `university of illinois/ncsa`},
	{"MIT", `permission is hereby granted, free of charge|\bmit license`},
	{"BSD-3-Clause", `redistribution and use in source and binary forms.*endorse or promote`},
	{"BSD-2-Clause", `redistribution and use in source and binary forms`},
	{"ISC", `permission to use, copy, modify, and(/or)? distribute this software for any purpose`},
	{"Zlib", `altered source versions must be plainly marked`},
	{"Unlicense", `free and unencumbered software`},
}

func (p *Project) findLicense(dir fs.FS) {
	if p.System == Meson {
		p.License = firstGroup(`\bproject\s*\([^)]*?\blicense\s*:\s*\[?\s*'([^'\n]+)'`, p.main)
	}
	entries, _ := fs.ReadDir(dir, ".") // The scan has read it.
	for _, entry := range entries {
		if licenseFile.MatchString(entry.Name()) {
			text, _ := head(dir, entry.Name()) // It may be a folder.
			p.License = cmp.Or(p.License, recogniseLicense(text))
		}
	}
	if p.License == "" {
		p.License = "LicenseRef-unknown"
		p.note("no licence was recognised; set license to its SPDX name")
	}
}

func recogniseLicense(text string) string {
	if id := firstGroup(`SPDX-License-Identifier:[ \t]*([\w.+() -]*[\w+)])`, text); id != "" {
		return id
	}
	words := strings.Join(strings.Fields(strings.ToLower(text)), " ")
	for _, sign := range licenseSigns {
		if regexp.MustCompile(sign.pattern).MatchString(words) {
			return sign.id
		}
	}
	return ""
}
