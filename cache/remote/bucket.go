package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	"gocloud.dev/blob/gcsblob"
	_ "gocloud.dev/blob/s3blob" // It registers s3://.
	"gocloud.dev/gcerrors"
	"google.golang.org/api/option"

	"example.org/stackbuild/cache"
)

// bucket keeps a shared cache below a prefix.
type bucket struct {
	*blob.Bucket
	prefix string
}

func openFolder(dir string, write bool) (cache.Remote, error) {
	opened, err := fileblob.OpenBucket(dir, &fileblob.Options{CreateDir: write, NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	return bucket{Bucket: opened}, err
}

func openS3(ctx context.Context, u url.URL) (cache.Remote, error) {
	// Digests do the work of checksums, whose newer kinds many servers do not know.
	defaults := map[string]string{"request_checksum_calculation": "when_required", "response_checksum_validation": "when_required"}
	query := u.Query()
	if query.Has("endpoint") || os.Getenv("AWS_ENDPOINT_URL")+os.Getenv("AWS_ENDPOINT_URL_S3") != "" {
		if !query.Has("s3ForcePathStyle") {
			defaults["use_path_style"] = "true"
		}
		if os.Getenv("AWS_REGION")+os.Getenv("AWS_DEFAULT_REGION") == "" {
			defaults["region"] = "us-east-1" // A signature needs one.
		}
	}
	for name, value := range defaults {
		if !query.Has(name) {
			query.Set(name, value)
		}
	}
	u.RawQuery = query.Encode()
	opened, err := blob.OpenBucket(ctx, u.String())
	return bucket{opened, strings.Trim(u.Path, "/")}, err
}

// gcs makes its own client. That of gcsblob's URLs looks for credentials even
// when it is to use none, and asks the metadata server even when it has them.
func gcs(u *url.URL) (connector, error) {
	var options []option.ClientOption
	switch u.RawQuery {
	case "":
	case "anonymous=true":
		options = append(options, option.WithoutAuthentication())
	default:
		return nil, fmt.Errorf("gs:// takes no setting but ?anonymous=true, not ?%s", u.RawQuery)
	}
	return func(ctx context.Context) (cache.Remote, error) {
		client, err := storage.NewClient(ctx, options...)
		if err != nil {
			return nil, err
		}
		// Two writers of one name write the same, so any request can be repeated.
		client.SetRetry(storage.WithPolicy(storage.RetryAlways))
		opened, err := gcsblob.OpenBucket(ctx, nil, u.Host, &gcsblob.Options{Client: client})
		return bucket{opened, strings.Trim(u.Path, "/")}, err
	}, nil
}

func (b bucket) key(kind string, id cache.Digest) string {
	name := id.String()
	return path.Join(b.prefix, "v1", kind, name[:2], name)
}

func (b bucket) get(ctx context.Context, key string) (io.ReadCloser, error) {
	content, err := b.NewReader(ctx, key, nil)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, errors.Join(fs.ErrNotExist, err)
	}
	return content, err
}

// writeOptions bound what an upload holds in memory.
func writeOptions(size int64) *blob.WriterOptions {
	const mostParts = 10_000 // of S3
	return &blob.WriterOptions{ContentType: "application/octet-stream", BufferSize: int(max(8<<20, size/mostParts+1)), MaxConcurrency: 2}
}

func (b bucket) GetRecord(ctx context.Context, kind string, id cache.Digest) (io.ReadCloser, error) {
	return b.get(ctx, b.key(kind, id))
}

func (b bucket) PutRecord(ctx context.Context, kind string, id cache.Digest, record []byte, _ []cache.Blob) error {
	return b.WriteAll(ctx, b.key(kind, id), record, writeOptions(int64(len(record))))
}

func (b bucket) HasBlob(ctx context.Context, wanted cache.Blob) (bool, error) {
	found, err := b.Attributes(ctx, b.key("blobs", wanted.Digest))
	if gcerrors.Code(err) == gcerrors.NotFound {
		return false, nil
	}
	return err == nil && found.Size == wanted.Size, err
}

func (b bucket) GetBlob(ctx context.Context, wanted cache.Blob) (io.ReadCloser, error) {
	return b.get(ctx, b.key("blobs", wanted.Digest))
}

func (b bucket) PutBlob(ctx context.Context, given cache.Blob, open func() (io.ReadCloser, error)) error {
	content, err := open()
	if err != nil {
		return err
	}
	defer content.Close()
	return b.Upload(ctx, b.key("blobs", given.Digest), content, writeOptions(given.Size))
}
