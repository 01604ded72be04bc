package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.org/stackbuild/cache"
)

const content = "the pinned content"

var pin = cache.Sum([]byte(content))

func newClient(t *testing.T) *Client {
	store, err := cache.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return &Client{Store: store, patience: patience{retries: 2, firstWait: time.Millisecond, silence: time.Second}}
}

// serve answers each request with the next word of the script, and then repeats the last.
func serve(t *testing.T, script string) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	answers := strings.Fields(script)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch answer := answers[min(int(requests.Add(1)), len(answers))-1]; answer {
		case "good":
			w.Header().Set("Content-Encoding", "gzip") // as some servers say of any .gz file
			_, _ = io.WriteString(w, content)
		case "wrong":
			_, _ = io.WriteString(w, "other")
		case "hangup":
			panic(http.ErrAbortHandler)
		case "cut", "stall":
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, content[:5])
			w.(http.Flusher).Flush()
			if answer == "stall" {
				<-r.Context().Done()
			}
		default:
			status, _ := strconv.Atoi(answer)
			w.WriteHeader(status)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestPinnedWithTwoURLs(t *testing.T) {
	for _, c := range []struct {
		script   string
		requests int32
		failure  string
	}{
		{"good", 1, ""},
		{"503 429 good", 3, ""},
		{"hangup good", 2, ""},
		{"cut stall good", 3, ""},
		{"404 good", 2, ""},
		{"410 good", 2, ""},
		{"wrong good", 2, ""},
		{"401", 1, "401 Unauthorized"},
		{"403", 1, "403 Forbidden"},
		{"404", 2, "/second: not found"},
		{"500", 3, "500 Internal Server Error"},
		{"hangup", 3, "/first: EOF"},
		{"cut", 3, "broke off"},
		{"cut cut stall", 3, "nothing arrived for 1s"},
		{"404 wrong", 2, fmt.Sprintf("want sha256 %s\n  got  sha256 %s", pin, cache.Sum([]byte("other")))},
	} {
		t.Run(c.script, func(t *testing.T) {
			t.Parallel()
			url, requests := serve(t, c.script)
			url = strings.Replace(url, "//", "//secret-user:secret-word@", 1)
			client := newClient(t)
			blob, err := client.Pinned(t.Context(), "file", pin, url+"/first?token=secret", url+"/second")
			switch message := fmt.Sprint(err); {
			case c.failure == "" && (err != nil || blob.Digest != pin || !client.Store.Has(blob)):
				t.Errorf("got %v, %v", blob, err)
			case !strings.Contains(message, c.failure) || strings.Contains(message, "secret"):
				t.Errorf("got %q, want %q and no secret", message, c.failure)
			}
			if requests.Load() != c.requests {
				t.Errorf("got %d requests, want %d", requests.Load(), c.requests)
			}
		})
	}
}

func TestMalformedURLsStaySecret(t *testing.T) {
	for _, url := range []string{"http://user:secret%zz@127.0.0.1/x", "user:secret@127.0.0.1/x", "ftp://secret@127.0.0.1/x"} {
		if _, err := newClient(t).Fresh(t.Context(), "file", url); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v", err)
		}
	}
}

func TestOfflineUsesOnlyTheStoreAndFiles(t *testing.T) {
	url, requests := serve(t, "good")
	client := newClient(t)
	client.Offline = true
	if _, err := client.Pinned(t.Context(), "file", pin, url); !errors.Is(err, ErrOffline) {
		t.Errorf("got %v", err)
	}
	path := filepath.Join(t.TempDir(), "file")
	if _, err := client.Fresh(t.Context(), "file", "file://"+path); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{"file://" + path, url} {
		if _, err := client.Pinned(t.Context(), "file", pin, source); err != nil || requests.Load() != 0 {
			t.Errorf("got %v after %d requests", err, requests.Load())
		}
	}
}

type meter struct{ bytes, done atomic.Int64 }

func (m *meter) Add(n int) { m.bytes.Add(int64(n)) }
func (m *meter) Done()     { m.done.Add(1) }

func TestCallersShareOneDownload(t *testing.T) {
	url, requests := serve(t, "good")
	client, progress := newClient(t), new(meter)
	var announced string
	client.Observe = func(name string, size int64) Meter {
		announced += fmt.Sprint(name, " ", size)
		return progress
	}
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if _, err := client.Pinned(t.Context(), "file", pin, url); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if requests.Load() != 1 || announced != "file 18" || progress.bytes.Load() != 18 || progress.done.Load() != 1 {
		t.Errorf("%d requests; announced %q; %d bytes, done %d times", requests.Load(), announced, progress.bytes.Load(), progress.done.Load())
	}
}

func TestParallelDownloadsAreLimitedAndCanBeCancelled(t *testing.T) {
	url, requests := serve(t, "stall")
	client := newClient(t)
	client.patience.silence = time.Minute
	ctx, cancel := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for range 3 * maxParallel {
		callers.Go(func() {
			if _, err := client.Fresh(ctx, "file", url); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
	for deadline := time.Now().Add(30 * time.Second); requests.Load() < maxParallel && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(50 * time.Millisecond) // for a download too many to show itself
	if requests.Load() != maxParallel {
		t.Errorf("got %d downloads at once", requests.Load())
	}
	cancel()
	callers.Wait()
}
