package remote

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"mime"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	ociregistry "github.com/google/go-containerregistry/pkg/registry"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isolate keeps the SDKs from this machine's credentials and from any metadata server.
func isolate(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "DOCKER_CONFIG": home, "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "tester-secret", "AWS_SESSION_TOKEN": "",
	} {
		t.Setenv(name, value)
	}
}

func open(t *testing.T, address string, write bool) (*cache.Store, *cache.Shared, *[]string) {
	shared, err := Parse(address, write)
	must(t, err)
	var warnings []string
	shared.Warn, shared.Patience = func(message string) { warnings = append(warnings, message) }, time.Minute
	store, err := cache.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	store.Share(t.Context(), shared)
	return store, shared, &warnings
}

var key = cache.NewKey("compiles").Add("key", "one")

func roundTrip(t *testing.T, address string, size int) {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // It cannot fail.
	writer, _, warnings := open(t, address, true)
	if _, found := cache.Recall[cache.Blob](writer, key); found {
		t.Fatal("an empty cache had the record")
	}
	blob, err := writer.AddBytes(content, true)
	must(t, err)
	must(t, cache.Remember(writer, key, blob))
	writer.Flush()

	reader, _, _ := open(t, address, false)
	got, found := cache.Recall[cache.Blob](reader, key)
	if !found || len(*warnings) > 0 {
		t.Fatalf("found %t; the writer's warnings: %q", found, *warnings)
	}
	if data, err := reader.Bytes(got); err != nil || got != blob || !bytes.Equal(data, content) {
		t.Fatalf("got %v, want %v: %v", got, blob, err)
	}

	second, shared, _ := open(t, address, true)
	_, err = second.AddBytes(content, true)
	must(t, err)
	must(t, cache.Remember(second, cache.NewKey("compiles"), blob))
	if second.Flush(); shared.Stored.Load() != 1 || shared.Sent.Load() >= blob.Size {
		t.Fatalf("a record with the same content: %d stored, %d bytes sent", shared.Stored.Load(), shared.Sent.Load())
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestFolder(t *testing.T) { roundTrip(t, filepath.Join(t.TempDir(), "new größe?"), 1<<20) }

func TestRegistry(t *testing.T) {
	isolate(t)
	roundTrip(t, "oci://"+serve(t, ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0))))+"/team/cache", 1<<20)
}

func TestGCS(t *testing.T) {
	isolate(t)
	t.Setenv("STORAGE_EMULATOR_HOST", serve(t, gcsMock()))
	roundTrip(t, "gs://builds/cache?anonymous=true", 1<<20)
}

// gcsMock has the three requests of Cloud Storage that small objects take.
func gcsMock() http.Handler {
	var objects sync.Map
	find := func(answer func(w http.ResponseWriter, data []byte)) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if data, found := objects.Load(r.PathValue("name")); found {
				answer(w, data.([]byte))
			} else {
				http.NotFound(w, r)
			}
		}
	}
	describe := func(w http.ResponseWriter, data []byte) { fmt.Fprintf(w, `{"size": "%d"}`, len(data)) }
	mux := http.NewServeMux()
	mux.Handle("GET /storage/v1/b/builds/o/{name...}", find(describe))
	mux.Handle("GET /builds/{name...}", find(func(w http.ResponseWriter, data []byte) {
		w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		_, _ = w.Write(data) // The client reports a short answer.
	}))
	mux.HandleFunc("POST /upload/storage/v1/b/builds/o", func(w http.ResponseWriter, r *http.Request) {
		_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		parts := multipart.NewReader(r.Body, parameters["boundary"])
		var bodies [][]byte
		for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
			body, _ := io.ReadAll(part)
			bodies = append(bodies, body)
		}
		var object struct{ Name string }
		if len(bodies) != 2 || json.Unmarshal(bodies[0], &object) != nil {
			http.Error(w, "want metadata and content", http.StatusBadRequest)
			return
		}
		objects.Store(object.Name, bodies[1])
		describe(w, bodies[1])
	})
	return mux
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestS3(t *testing.T) {
	testenv.Need(t, "weed")
	isolate(t)
	address := "s3://builds/cache?endpoint=" + startSeaweed(t)
	roundTrip(t, address, 20<<20) // That takes several parts.

	t.Setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
	store, _, warnings := open(t, address, false)
	if _, found := cache.Recall[cache.Blob](store, key); found || len(*warnings) != 1 || !strings.Contains((*warnings)[0], "403") {
		t.Fatalf("with a wrong secret: found %t, warnings %q", found, *warnings)
	}
}

// startSeaweed returns the endpoint of an S3 server with the bucket "builds".
func startSeaweed(t *testing.T) string {
	dir, port := t.TempDir(), freePort(t)
	args := []string{
		"server", "-s3", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=64", "-volume.max=32", "-s3.port.iceberg=0", fmt.Sprint("-s3.port=", port),
		"-s3.localSocket=s3.socket", "-filer.localSocket=filer.socket",
	}
	for _, service := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		args = append(args, fmt.Sprintf("-%s=%d", service, freePort(t)))
	}
	server := exec.CommandContext(t.Context(), "weed", args...)
	var output bytes.Buffer
	server.Dir, server.Stdout, server.Stderr = dir, &output, &output
	must(t, server.Start())
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() { // It has been killed.
			t.Log(output.String())
		}
	})
	endpoint := fmt.Sprint("http://127.0.0.1:", port)
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), ""),
	})
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if _, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("builds")}); err == nil || time.Now().After(deadline) {
			must(t, err)
			return endpoint
		}
	}
}

func TestAnUnusableCacheCostsOneWarning(t *testing.T) {
	isolate(t)
	for name, host := range map[string]string{
		"closed":  fmt.Sprint("127.0.0.1:", freePort(t)),
		"failing": serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })),
		"silent":  serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })),
	} {
		t.Setenv("STORAGE_EMULATOR_HOST", host)
		for _, address := range []string{"s3://builds?endpoint=http://" + host, "oci://" + host + "/cache", "gs://builds?anonymous=true", "/dev/null/cache"} {
			store, shared, warnings := open(t, address, true)
			shared.Patience = 200 * time.Millisecond
			_, found := cache.Recall[cache.Blob](store, key)
			must(t, cache.Remember(store, key, cache.Blob{}))
			if store.Flush(); found || len(*warnings) != 1 {
				t.Errorf("%s, %s: found %t, warnings %q", name, address, found, *warnings)
			}
		}
	}
}

func TestWrongAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"https://127.0.0.1/cache":       "no kind of cache",
		"s3://":                         "names no bucket",
		"s3://user:secret@builds":       "no user or password",
		"s3://user:secret@builds:port":  "not a URL",
		"gs://builds?grpc=true":         "takes no setting",
		"oci://127.0.0.1:5000":          "names no repository",
		"oci://127.0.0.1:5000/cache:v1": "without a tag",
	} {
		if _, err := Parse(address, false); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", address, err, want)
		}
	}
}
