package gfx

import "testing"

func TestParseGivesTheCanonicalID(t *testing.T) {
	for text, want := range map[string]string{
		"gfx1100":                 "gfx1100",
		" GFX90A:XNACK-\n":        "gfx90a:xnack-",
		"gfx942:xnack+:sramecc-":  "gfx942:sramecc-:xnack+",
		"gfx9-4-generic:sramecc+": "gfx9-4-generic:sramecc+",
		"AMDGCNSPIRV":             "amdgcnspirv",
	} {
		if got, err := Parse(text); err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseErrorsEndWithTheCure(t *testing.T) {
	for text, want := range map[string]string{
		"":                       `"" is not a known GPU processor; use a name that rocminfo prints, such as gfx90a or gfx1100`,
		"sm_80":                  `"sm_80" is not a known GPU processor; use a name that rocminfo prints, such as gfx90a or gfx1100`,
		"gfx1104":                `"gfx1104" is not a known GPU processor; did you mean gfx1100?`,
		"gfx9O6":                 `"gfx9o6" is not a known GPU processor; did you mean gfx906?`,
		"1030":                   `"1030" is not a known GPU processor; did you mean gfx1030?`,
		"gfx11_generic":          `"gfx11_generic" is not a known GPU processor; did you mean gfx11-generic?`,
		"gfx90a-xnack-":          `"gfx90a-xnack-" is not a known GPU processor; did you mean gfx90a:xnack-?`,
		"gfx90a:":                `"" is not a GPU target feature; use sramecc+, sramecc-, xnack+ or xnack-`,
		"gfx90a:cumode+":         `"cumode+" is not a GPU target feature; use sramecc+, sramecc-, xnack+ or xnack-`,
		"gfx90a:xnack":           "xnack is neither on nor off; write xnack+ or xnack-, or leave it out for code that runs either way",
		"gfx90a:xnack+:xnack-":   "xnack is set twice for gfx90a; keep one, or list two targets",
		"gfx1100:xnack-":         "gfx1100 has no xnack setting; write gfx1100",
		"gfx900:sramecc+:xnack-": "gfx900 has no sramecc setting; write gfx900:xnack-",
	} {
		if _, err := Parse(text); err == nil || err.Error() != want {
			t.Errorf("Parse(%q): %v\nwant: %s", text, err, want)
		}
	}
}

func TestUnmarshalTextRefusesMalformedIDs(t *testing.T) {
	for _, text := range []string{"", ":xnack+", "gfx 906", "gfx906-", "gfx90a-xnackoff", "gfx906:xnack"} {
		var target Target
		if err := target.UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was read as %v", text, target)
		}
	}
}
