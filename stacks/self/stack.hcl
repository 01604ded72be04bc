# stackbuild, packaged by itself. Run ./prepare first.

variable "version" {
  default = "0.1.0"
}

stack "stackbuild" {
  version    = var.version
  maintainer = "The stackbuild authors <stackbuild@example.org>"
  license    = "MIT"
  copyright  = "2027 The stackbuild authors"
}

targets {
  arch = ["amd64", "arm64"]
}

toolchain "main" {
  debian = "trixie"
}

component "stackbuild" {
  summary       = "Reproducible build orchestrator for GPU stacks"
  description   = "It turns one description into tested .deb and conda packages for several architectures and GPU targets."
  license_files = ["LICENSE", "vendor/**/{LICENSE,LICENCE,COPYING,NOTICE}*"]
  source { path = "_inputs" }

  env = {
    CGO_ENABLED = "0"
    GOARCH      = target.arch
    GOTOOLCHAIN = "local"
  }

  script = <<-EOT
    program=$DESTDIR$BINDIR/stackbuild
    _go/bin/go build -p $JOBS -trimpath -buildvcs=false -ldflags '-s -w -X main.release=${var.version}' -o $program ./cmd/stackbuild

    cd $DESTDIR$DATADIR
    mkdir -p bash-completion/completions zsh/vendor-completions fish/vendor_completions.d
    $EMULATOR $program completion bash >bash-completion/completions/stackbuild
    $EMULATOR $program completion zsh >zsh/vendor-completions/_stackbuild
    $EMULATOR $program completion fish >fish/vendor_completions.d/stackbuild.fish
  EOT

  package "program" {
    depends       = ["ca-certificates"]
    conda_depends = ["ca-certificates"]
  }

  test "version" {
    run = "stackbuild --version | grep -F ' ${var.version}'"
  }
}

output "deb" {}

output "conda" {}
