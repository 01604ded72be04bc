# One library at several CPU levels. Each machine gets the highest that it can run.

stack "levels" {
  version    = "1.0.0"
  summary    = "Dot product for several CPU levels"
  maintainer = "Orbit Team <team@example.org>"
  license    = "MIT"
}

targets {
  arch = ["amd64", "arm64"]
  cpu  = [cpu_feature("sse4.2"), cpu_feature("avx2", "fma"), cpu_feature("avx512f"), cpu_feature("dotprod")]
}

toolchain "main" {
  debian    = "trixie"
  languages = ["c"]
}

component "dot" {
  summary = "Dot product of byte vectors"
  source { path = "src" }
  varies = ["cpu"]

  script = <<-EOT
    $CC $CFLAGS -O3 -fPIC -shared dot.c $LDFLAGS -Wl,-soname,libdot.so.1 -o $DESTDIR$LIBDIR/libdot.so.1
    ln -s libdot.so.1 $DESTDIR$LIBDIR/libdot.so
    install -m644 dot.h $DESTDIR$INCLUDEDIR
    $CC $CFLAGS main.c -L$DESTDIR$LIBDIR $LDFLAGS -ldot -o $DESTDIR$BINDIR/dot-level
  EOT

  test "loads-its-level" {
    run = "dot-level | grep -x '${target.cpu} 328350'"
  }
}

output "deb" {}
output "conda" {}
