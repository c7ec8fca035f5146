package testserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// Process is a program running in a Sandbox.
type Process struct {
	cmd     *exec.Cmd
	quit    syscall.Signal
	logPath string
	exited  chan struct{}
	exitErr error
}

// Start starts a command in a process group of its own. The quit signal is the one that ends it
// soonest with nothing left behind. Streams that the caller has not set go to the process's Log.
func (s *Sandbox) Start(cmd *exec.Cmd, quit syscall.Signal) (*Process, error) {
	log, err := os.CreateTemp(s.Dir, filepath.Base(cmd.Path)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	if cmd.Stderr == nil {
		cmd.Stderr = log
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	p := &Process{cmd: cmd, quit: quit, logPath: log.Name(), exited: make(chan struct{})}
	err = s.setLive(p, true)
	go func() {
		defer close(p.exited)
		p.exitErr = cmd.Wait()
		_ = syscall.Kill(-p.PID(), syscall.SIGKILL) // whatever it left in its group
		_ = s.setLive(p, false)                     // a reaper that has gone needs no news
	}()
	if err != nil {
		p.Stop(quit)
		return nil, fmt.Errorf("the sandbox is closed: %w", err)
	}
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal syscall.Signal) error { return p.cmd.Process.Signal(signal) }

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait waits for the process to end. Its error includes the process's last output.
func (p *Process) Wait() error {
	<-p.exited
	if p.exitErr != nil {
		return p.explain(p.exitErr)
	}
	return nil
}

// Stop sends a signal and waits for the process to end, killing it if it takes too long.
// It does nothing to a process that has ended.
func (p *Process) Stop(signal syscall.Signal) {
	_ = p.Signal(signal)
	select {
	case <-p.exited:
	case <-time.After(Patience):
		_ = p.Signal(syscall.SIGKILL)
		<-p.exited
	}
}

// Log returns what the process has printed so far.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// Await calls probe until it returns nil. It gives up when the process ends, or after Patience.
func (p *Process) Await(probe func(context.Context) error) error {
	return p.AwaitWithin(Patience, probe)
}

// AwaitWithin is [Process.Await] with another limit.
func (p *Process) AwaitWithin(limit time.Duration, probe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	for {
		err := probe(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return p.explain(errors.Join(fmt.Errorf("ended early (%s)", p.cmd.ProcessState), err))
		case <-ctx.Done():
			return p.explain(fmt.Errorf("gave up after %s: %w", limit, err))
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// AwaitPort waits until a loopback port takes connections.
func (p *Process) AwaitPort(port int) error {
	return p.Await(func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", Addr(port))
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (p *Process) explain(err error) error {
	const tailBytes = 4096
	log := p.Log()
	return fmt.Errorf("%s: %w\n%s", filepath.Base(p.cmd.Path), err, log[max(0, len(log)-tailBytes):])
}
