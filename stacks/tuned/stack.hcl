# A blocked matrix multiply that is tuned on the machine where it is installed.

stack "matmul" {
  version    = "1.0.0"
  summary    = "Matrix multiply that is tuned at install time"
  maintainer = "Orbit Team <team@example.org>"
  license    = "MIT"
}

targets {
  arch = ["amd64", "arm64"]
  cpu  = [cpu_feature("avx2", "fma")]
}

toolchain "main" {
  debian    = "trixie"
  languages = ["c"]
}

component "matmul" {
  summary = "Blocked matrix multiply"
  source { path = "src" }
  varies = ["cpu"]

  tune {
    parameters = {
      mr = [2, 4, 6, 8]       # rows of C that are kept in registers
      kc = [32, 64, 128, 256] # depth of a block
      mc = [24, 96, 192]      # rows of a block of A
    }
    default     = { mr = 4, kc = 128, mc = 96 }
    working_set = { l1 = 8 * tune.kc * (8 + tune.mr), l2 = 8 * tune.kc * tune.mc }
    benchmark   = "matmul-trial time"
    check       = "matmul-trial check"
  }

  script = <<-EOT
    $CC $CFLAGS -fPIC -DMR=${tune.mr} -DKC=${tune.kc} -DMC=${tune.mc} -c matmul.c
    $CC -shared matmul.o $LDFLAGS -Wl,-soname,libmatmul.so.1 -o $DESTDIR$LIBDIR/libmatmul.so.1
    ln -s libmatmul.so.1 $DESTDIR$LIBDIR/libmatmul.so
    $AR rcD $DESTDIR$LIBDIR/libmatmul.a matmul.o
    install -m644 matmul.h $DESTDIR$INCLUDEDIR
    $CC $CFLAGS -c trial.c
    $CC trial.o -L$DESTDIR$LIBDIR $LDFLAGS -lmatmul -o $DESTDIR$BINDIR/matmul-trial
  EOT

  test "default" {
    run = "matmul-trial check"
  }

  test "switch" {
    run = <<-EOT
      matmul-tune --emulator "$EMULATOR" --pin "$(matmul-tune --list | tail -n 1)"
      matmul-trial check
    EOT
  }
}

output "deb" {}
output "conda" {}
