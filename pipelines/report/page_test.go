package report

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"example.org/stackbuild/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "save a picture of each view in this `folder`")

// tab is a page in headless Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	testenv.Need(t, "chromium")
	program, _ := exec.LookPath("chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WindowSize(1280, 900),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute))
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	return ctx
}

func (p tab) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// open puts the page in a folder of its own, so it has nothing beside it to load.
func (p tab) open(page []byte) {
	path := filepath.Join(p.TempDir(), "index.html")
	p.check(os.WriteFile(path, page, 0o644))
	p.check(chromedp.Do(p.ctx, chromedp.Navigate("file://"+path)))
}

func (p tab) eval(expression string) string {
	p.Helper()
	text, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
	p.check(err)
	return text
}

func (p tab) want(expression, want string) {
	p.Helper()
	if got := p.eval(expression); got != want {
		p.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func (p tab) wantCount(selector string, want int) {
	p.Helper()
	p.want(fmt.Sprintf("document.querySelectorAll(%q).length", selector), fmt.Sprint(want))
}

func (p tab) wantText(selector, part string) {
	p.Helper()
	if got := p.eval(fmt.Sprintf("document.querySelector(%q).textContent", selector)); !strings.Contains(got, part) {
		p.Errorf("%s lacks %q: %.300q", selector, part, got)
	}
}

func (p tab) click(selector string) {
	p.Helper()
	p.eval(fmt.Sprintf("document.querySelector(%q).dispatchEvent(new MouseEvent('click', {bubbles: true}))", selector))
}

func (p tab) show(view string) {
	p.Helper()
	p.eval(fmt.Sprintf(`new Promise(drawn => { addEventListener("hashchange", drawn); location.hash = %q })`, view))
	p.wantCount(fmt.Sprintf("[data-view='#%s']", view), 1)
	if *screenshots != "" {
		picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		p.check(err)
		p.check(os.WriteFile(filepath.Join(*screenshots, filepath.Base(p.Name())+"-"+view+".png"), picture, 0o644))
	}
}

func TestPage(t *testing.T) {
	ctx, store := startBrowser(t), newStore(t)
	with := func(name string, run Run, test func(tab)) {
		t.Run(name, func(t *testing.T) {
			p := tab{t, ctx}
			p.open(filesOf(t, store, run)[PagePath].Data)
			test(p)
		})
	}
	with("large", largeRun(t, store, 500), checkLargePage)
	with("markup", markupRun(t, store), checkMarkupIsText)
	with("empty", Run{Stack: "empty"}, func(p tab) {
		for _, view := range []string{"graph", "timeline", "checks", "packages", "overview"} {
			p.show(view)
		}
		for scheme, colour := range map[string]string{"dark": "rgb(20, 24, 29)", "light": "rgb(255, 255, 255)"} {
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
			_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
			p.check(err)
			p.want("getComputedStyle(document.body).backgroundColor", colour)
		}
	})
}

func checkLargePage(p tab) {
	p.show("overview")
	p.want("document.title", "large: failed")
	p.wantCount(".matrix tbody tr", 500)
	p.wantText(".matrix tbody th", "part-499")
	p.wantText(".failure", "1 more failed in the same way")
	p.click(".matrix .failed")
	p.wantText("dialog[open]", "unknown type name")
	p.want("document.querySelector('dialog a').getAttribute('href')", "../report/logs/build_part-499_arm64_conda.log")
	p.click("dialog form button")

	p.show("graph")
	p.wantCount("svg g", 500)
	p.wantCount("svg path", 499)
	p.click("svg .failed")
	p.want("document.querySelectorAll('svg g').length < 20", "true")
	p.show("timeline")
	p.wantCount("svg g", 20*12+2)
	p.want("document.querySelectorAll('svg .critical').length > 0", "true")
	p.show("checks")
	p.wantText("main", "1998 of 2000 package tasks passed")
	p.show("packages")
	p.click("main td button")
	p.wantText("dialog[open]", "/usr/lib/part-0/9.so")
	p.click("dialog form button")

	p.click("#trouble")
	p.wantCount("main tbody tr", 4)
	p.click("#trouble")
	p.eval(`Object.assign(document.querySelector("#filter"), {value: "part-49"}).dispatchEvent(new Event("input", {bubbles: true}))`)
	p.wantCount("main tbody tr", 11*4)
}

func checkMarkupIsText(p tab) {
	for _, view := range []string{"overview", "graph", "timeline", "checks", "packages"} {
		p.show(view)
		p.wantText("main", markup)
		p.wantCount("#injected", 0)
	}
	p.click("main td button")
	p.wantText("dialog tbody", markup)
	p.wantCount("#injected", 0)
}
