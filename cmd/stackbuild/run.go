package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"example.org/stackbuild/pipelines"
	"example.org/stackbuild/pipelines/deb"
	"example.org/stackbuild/pipelines/dist"
	"example.org/stackbuild/pipelines/progress"
	"example.org/stackbuild/pipelines/report"
	"example.org/stackbuild/pipelines/shard"
	"example.org/stackbuild/toolchains"
)

func init() { commands = append(commands, newRunCommand) }

func newRunCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [COMPONENT...]",
		Short: "Build, audit, package and test, and write dist/",
		Long: `Run locks what is not yet locked, builds each component for each target, packages
it, audits the packages, tests them in a clean root, and writes those that pass.

With components or --only it does that part and what it needs; the rest of dist/ stays.`,
		Example: `  stackbuild run
  stackbuild run kernels --only arch=arm64 --only format=deb
  stackbuild run --var gfx=gfx90a,gfx1100 --locked --keep-going
  stackbuild run --remote-cache s3://builds/cache --shard 2/4`,
	}
	o := addOptions(command)
	var settings pipelines.Options
	command.Flags().BoolVarP(&settings.KeepGoing, "keep-going", "k", false, "after a failure, build all that does not depend on it")
	command.Flags().BoolVar(&settings.RequireTests, "require-tests", false, "fail if a test cannot run here, as for want of its GPU")
	var part shard.Part
	command.Flags().Func("shard", "do part `I/N` of the work, for merge to join with the others", func(text string) error { return part.UnmarshalText([]byte(text)) })
	signer := addSigning(command)
	command.RunE = func(command *cobra.Command, components []string) error {
		ctx := command.Context()
		signer, err := signer()
		if err != nil {
			return err
		}
		o.secret = command.Flag("sign-key").Value.String()
		if _, err := dist.Check(o.out); err != nil {
			return wrongInput{err}
		}
		return o.with(ctx, func(w *workspace) error {
			p, units, err := w.pipeline(ctx, toolchains.Extend, components)
			if err != nil {
				return err
			}
			settings.Observer, settings.GPUs = w.display, o.gpus()
			var outcome *pipelines.Outcome
			if part.Count == 0 {
				outcome = p.Run(w.attempt, units, settings)
			} else if outcome, err = p.RunShard(w.attempt, units, part, settings); err != nil {
				return err
			}
			if w.display.Close(); w.attempt.Err() != nil {
				return w.attempt.Err()
			}
			for _, notice := range outcome.Notices[len(p.Notices):] {
				w.warn(notice)
			}
			return w.publish(ctx, outcome, signer)
		})
	}
	return command
}

func (w *workspace) publish(ctx context.Context, outcome *pipelines.Outcome, signer *dist.Signer) error {
	if err := outcome.Publish(ctx, w.out, signer); err != nil {
		_ = w.showFailures(outcome, "") // Either way the run has failed.
		return err
	}
	err := w.showFailures(outcome, w.out)
	progress.Summary(os.Stdout, outcome.Run, w.out)
	return err
}

// showFailures returns an error if there are any. Their logs are in the folder logs, if that is set.
func (w *workspace) showFailures(outcome *pipelines.Outcome, logs string) error {
	if !outcome.Failed() {
		return nil
	}
	// Some faults of a description only show once its sources or packages are there.
	problems := w.matrix.Stack.NewProblems()
	var others []report.Task
	for _, task := range outcome.With(report.Failed) {
		if problems.Absorb(task.Err) != nil {
			others = append(others, task)
		}
	}
	progress.Failures(os.Stderr, w.store, others, logs)
	if problems.Err() != nil {
		return shown{explain(problems)}
	}
	return shown{exitFailed}
}

// addSigning returns what loads the key, and tries it before any work is done.
func addSigning(command *cobra.Command) func() (*dist.Signer, error) {
	path := command.Flags().String("sign-key", "", "sign apt repositories with the OpenPGP secret key in this `file`; its passphrase is $STACKBUILD_SIGN_PASSPHRASE")
	return func() (*dist.Signer, error) {
		if *path == "" {
			return nil, nil
		}
		signer := &dist.Signer{Passphrase: os.Getenv("STACKBUILD_SIGN_PASSPHRASE")}
		var err error
		if signer.Key, err = os.ReadFile(*path); err == nil {
			_, err = deb.Sign([]byte("\n"), signer.Key, signer.Passphrase)
		}
		if err != nil {
			return nil, wrongf("--sign-key: %v", err)
		}
		return signer, nil
	}
}
