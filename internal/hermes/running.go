package hermes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// heartbeatLasts is half as long again as the minute between the scheduler's ticks.
const heartbeatLasts = 90 * time.Second

// Running returns what shows that Hermes could still fire this home's jobs, or "".
func (h Home) Running(now time.Time) string {
	if isFlocked(h.Path("gateway.lock")) {
		return "its gateway holds gateway.lock"
	}
	if pid := h.gatewayPID(); isGateway(pid) {
		return fmt.Sprintf("its gateway is process %d", pid)
	}
	// A scheduler outside the gateway, or on another machine, shows only by its heartbeat.
	beat, err := os.Stat(h.Path("cron", "ticker_heartbeat"))
	if err != nil || now.Sub(beat.ModTime()).Abs() > heartbeatLasts || h.stoppedSince(beat.ModTime()) {
		return ""
	}
	return fmt.Sprintf("its scheduler ticked %s ago, and counts as stopped after %s", now.Sub(beat.ModTime()).Round(time.Second), heartbeatLasts)
}

func isFlocked(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// gatewayPID reads a JSON record, or the bare number of older versions.
func (h Home) gatewayPID() int {
	content, _ := h.handWritten("gateway.pid")
	var record struct {
		PID int `json:"pid"`
	}
	if json.Unmarshal([]byte(content), &record) != nil {
		record.PID, _ = strconv.Atoi(strings.TrimSpace(content))
	}
	return record.PID
}

// isGateway tells a gateway from a process that has since been given its number, where /proc can.
func isGateway(pid int) bool {
	if pid <= 0 || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return false
	}
	line, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return err != nil || bytes.Contains(line, []byte("gateway"))
}

func (h Home) stoppedSince(t time.Time) bool {
	const name = "gateway_state.json"
	content, _ := h.handWritten(name)
	var record struct {
		State string `json:"gateway_state"`
	}
	info, err := os.Stat(h.Path(name))
	return err == nil && json.Unmarshal([]byte(content), &record) == nil && record.State == "stopped" && !info.ModTime().Before(t)
}
