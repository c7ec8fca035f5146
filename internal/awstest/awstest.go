// Package awstest provides throwaway SNS and SQS servers. They are moto, an emulator.
package awstest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go/middleware"

	"github.com/outboxgen/outboxgen/internal/testserver"
)

// RegionEnv makes [Config] use AWS itself, in that region, with the credentials in
// AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN.
const RegionEnv = "OUTBOXGEN_TEST_AWS"

// A Server keeps its queues and topics in memory only.
type Server struct {
	// Config reaches this server, with made-up credentials.
	Config  aws.Config
	sandbox *testserver.Sandbox

	mu      sync.Mutex
	changed chan struct{} // closed, and replaced, by each request but a poll
}

// Start starts a server, from PATH or from where .ci/run installs it.
func Start() (*Server, error) {
	cache, _ := os.UserCacheDir()
	program, err := testserver.Find(filepath.Join(cache, "outboxgen/moto/bin/moto_server"))
	if err != nil {
		if program, err = testserver.Find("moto_server"); err != nil {
			return nil, err
		}
	}
	port, err := testserver.FreePort()
	if err != nil {
		return nil, err
	}
	s := &Server{Config: ConfigFor("http://" + testserver.Addr(port)), changed: make(chan struct{})}
	s.Config.APIOptions = append(s.Config.APIOptions, func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("moto", s.accommodate), middleware.Before)
	})
	if s.sandbox, err = testserver.NewSandbox("moto"); err != nil {
		return nil, err
	}
	cmd := s.sandbox.Command(program, "--host", testserver.Host, "--port", strconv.Itoa(port))
	cmd.Env = append(cmd.Env, "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test")
	cmd.SysProcAttr.Credential = nil // it is installed under the caller's home
	process, err := s.sandbox.Start(cmd, syscall.SIGKILL)
	if err == nil {
		err = process.AwaitPort(port)
	}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// accommodate works round two ways in which moto differs from AWS. Its queues are
// not safe for concurrent requests, and a long poll does not notice that a FIFO
// group has been unlocked. So requests take turns, and polls are short: one that
// finds nothing waits here, until another request may have changed that.
func (s *Server) accommodate(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	poll, isPoll := in.Parameters.(*sqs.ReceiveMessageInput)
	s.mu.Lock()
	if isPoll {
		poll.WaitTimeSeconds = 0
	} else {
		close(s.changed)
		s.changed = make(chan struct{})
	}
	out, metadata, err := next.HandleInitialize(ctx, in)
	changed := s.changed
	s.mu.Unlock()

	if received, ok := out.Result.(*sqs.ReceiveMessageOutput); ok && len(received.Messages) == 0 {
		select {
		case <-changed:
		case <-ctx.Done():
		case <-time.After(250 * time.Millisecond): // a visibility timeout ends by itself
		}
	}
	return out, metadata, err
}

// Stop ends the server.
func (s *Server) Stop() error { return s.sandbox.Close() }

// ConfigFor sends every request to one endpoint, with made-up credentials.
func ConfigFor(endpoint string) aws.Config {
	return aws.Config{Region: "us-east-1", BaseEndpoint: &endpoint, Credentials: static("test", "test", "")}
}

func static(id, secret, token string) aws.CredentialsProviderFunc {
	return func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: id, SecretAccessKey: secret, SessionToken: token}, nil
	}
}

var shared = testserver.Shared[*Server]{Start: Start}

// Main runs a package's tests, stops their shared server, and exits.
func Main(m *testing.M) { shared.Main(m) }

// Config reaches the region in [RegionEnv], or else the server that the package's tests share.
func Config(tb testing.TB) aws.Config {
	tb.Helper()
	if region := os.Getenv(RegionEnv); region != "" {
		return aws.Config{Region: region, Credentials: static(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN"))}
	}
	return shared.Get(tb).Config
}
