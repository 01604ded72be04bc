package debian

import (
	"fmt"
	"strings"
	"testing"
)

func TestAlternatives(t *testing.T) {
	for script, want := range map[string]string{
		"UA --quiet \\\n --install /bin/a a /bin/b 20 \\\n --slave /l l /t \\\n\nexit 0":                         "[{/bin/a /bin/b 20} {/l /t 20}]",
		"v=1.2; p=-5\nif true; then /usr/bin/UA --install /a a \"$DPKG_ROOT/a-${v}\" $p >/dev/null || true; fi":  "[{/a /a-1.2 -5}]",
		"f() { UA --install /a a /b 1; }\ncase $1 in (configure) f;; *) UA --install /a a '/b' 1;; esac":         "[{/a /b 1}]",
		"all='x y'\nfor n in $all; do UA --install /$n $n /opt/$n 3; done":                                       "[{/x /opt/x 3} {/y /opt/y 3}]",
		"more='--slave /c c /d'\nUA --install /a a /b 1 $more $(slaves) --slave /e e /f":                         "[{/a /b 1} {/c /d 1}]",
		"v=1\nv=$(probe)\nUA --install /a a /b$v 1\nUA --install /c c /$unset 1\nUA --install /e e /f 2 <(true)": "[{/e /f 2}]",
		"# UA --install /a a /b 1\necho UA --install /a a /b 1\nUA --remove a /b\nUA --install /a a /b high\nUA": "[]",
		"#!/usr/bin/perl\nsystem('UA', '--install');":                                                            "[]",
	} {
		script = strings.ReplaceAll(script, "UA", "update-alternatives")
		if got := fmt.Sprint(Alternatives(script)); got != want {
			t.Errorf("%s\ngot %s, want %s", script, got, want)
		}
	}
}
