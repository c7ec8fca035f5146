package testserver

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// reaperScript outlives this process, however that ends. Each line of its input lists the live
// processes as SIGNAL:PID. When the input closes, it ends those of the last line and removes $1.
const reaperScript = `
while read -r line; do live=$line; done
for entry in $live; do kill -"${entry%:*}" "${entry#*:}"; done
for entry in $live; do
	pid=${entry#*:} tenths=0
	while [ $tenths -lt 50 ] && kill -0 "$pid"; do sleep 0.1; tenths=$((tenths + 1)); done
	[ $tenths -lt 50 ] || kill -9 "$pid"
	kill -9 "-$pid"
done
rm -rf "$1"
`

// Sandbox is a temporary directory and the processes that run in it. Both go on Close, or as soon
// as the calling process dies. For root, they belong to the user "nobody", because many servers
// refuse to run as root.
type Sandbox struct {
	// Dir is the working directory of the sandbox's processes.
	Dir string

	owner    *syscall.Credential // nil: the calling user
	reaper   *exec.Cmd
	toReaper io.WriteCloser

	mu     sync.Mutex
	live   map[*Process]struct{}
	closed bool
}

// NewSandbox makes a sandbox whose directory has name in its name.
func NewSandbox(name string) (*Sandbox, error) {
	owner, err := unprivilegedUser()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "outboxgen-"+name+"-")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Dir: dir, owner: owner, live: map[*Process]struct{}{}}
	if err := errors.Join(s.own(dir), s.startReaper()); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return s, nil
}

// TempSandbox makes a sandbox that is closed when the test ends.
func TempSandbox(tb testing.TB, name string) *Sandbox {
	tb.Helper()
	s, err := NewSandbox(name)
	Check(tb, err)
	tb.Cleanup(func() { Check(tb, s.Close()) })
	return s
}

func unprivilegedUser() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("find a user to run servers as, instead of root: %w", err)
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

func (s *Sandbox) startReaper() (err error) {
	s.reaper = exec.Command("/bin/sh", "-c", reaperScript, "reaper", s.Dir)
	s.reaper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of Ctrl-C
	if s.toReaper, err = s.reaper.StdinPipe(); err != nil {
		return err
	}
	return s.reaper.Start()
}

func (s *Sandbox) own(path string) error {
	if s.owner == nil {
		return nil
	}
	return os.Chown(path, int(s.owner.Uid), int(s.owner.Gid))
}

// Path returns the full path of a name in the sandbox.
func (s *Sandbox) Path(name string) string {
	return filepath.Join(s.Dir, name)
}

// WriteFile writes a file that belongs to the sandbox's user.
func (s *Sandbox) WriteFile(name, content string) error {
	if err := os.WriteFile(s.Path(name), []byte(content), 0o600); err != nil {
		return err
	}
	return s.own(s.Path(name))
}

// Command prepares a program to run in the sandbox, as its user. The caller may change its
// environment and streams before passing it to Start or Run.
func (s *Sandbox) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.Dir, "TMPDIR=" + s.Dir, "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner}
	return cmd
}

// Run runs a command to its end. Its error includes the command's last output.
func (s *Sandbox) Run(cmd *exec.Cmd) error {
	process, err := s.Start(cmd, syscall.SIGKILL)
	if err != nil {
		return err
	}
	return process.Wait()
}

// setLive records whether a process runs, and tells the reaper.
func (s *Sandbox) setLive(process *Process, live bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if live {
		s.live[process] = struct{}{}
	} else {
		delete(s.live, process)
	}
	var entries []string
	for p := range s.live {
		entries = append(entries, fmt.Sprintf("%d:%d", p.quit, p.PID()))
	}
	_, err := fmt.Fprintln(s.toReaper, strings.Join(entries, " "))
	return err
}

// Close ends the sandbox's processes and removes its directory. It may be called again.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	wasClosed := s.closed
	s.closed = true
	live := slices.Collect(maps.Keys(s.live))
	s.mu.Unlock()
	if wasClosed {
		return nil
	}
	for _, process := range live {
		process.Stop(process.quit)
	}
	if err := errors.Join(s.toReaper.Close(), s.reaper.Wait()); err != nil {
		return fmt.Errorf("remove %s: %w", s.Dir, err)
	}
	return nil
}
