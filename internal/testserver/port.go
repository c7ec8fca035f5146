package testserver

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"syscall"
)

// Host is the address that every throwaway server listens on.
const Host = "127.0.0.1"

// Addr returns the host:port form of a loopback port.
func Addr(port int) string {
	return net.JoinHostPort(Host, strconv.Itoa(port))
}

// given has the ports that FreePort has returned, whose servers may be yet to start, or down for a while.
var given sync.Map

// FreePort returns a loopback port that nothing listens on, and never the same one twice. It lies below the range that the
// kernel hands to clients, so none of them takes it while its server starts or restarts.
func FreePort() (int, error) {
	const first, last, tries = 10_000, 32_767, 100
	var err error
	for range tries {
		port := first + rand.IntN(last-first+1)
		if _, taken := given.LoadOrStore(port, true); taken {
			continue
		}
		var listener *net.TCPListener
		if listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(Host), Port: port}); err == nil {
			return port, release(listener)
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}

// release frees a port at once. Close alone does not while a child that another goroutine is
// starting has its copy of the socket.
func release(listener *net.TCPListener) error {
	socket, err := listener.SyscallConn()
	if err == nil {
		err = socket.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RD) }) // only Linux allows it
	}
	return errors.Join(err, listener.Close())
}
