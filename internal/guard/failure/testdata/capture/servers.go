package main

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
)

// serve starts the loopback servers, and returns the variables that name them.
func serve() ([]string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:8080")
	if err != nil {
		return nil, err
	}
	go http.Serve(listener, http.HandlerFunc(misbehave))
	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(misbehave))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	return []string{"S=http://127.0.0.1:8080", "TLS=" + untrusted.URL, "DOWN=http://127.0.0.1:9", "NOHOST=http://nowhere.invalid"}, nil
}

// misbehave does what the first part of the path says: a status, hang, reset, close or cut.
func misbehave(w http.ResponseWriter, r *http.Request) {
	how, _, _ := strings.Cut(r.URL.Path[1:], "/")
	if status, err := strconv.Atoi(how); err == nil {
		w.WriteHeader(status)
		return
	}
	if how == "hang" {
		<-r.Context().Done()
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	switch how {
	case "reset":
		conn.(*net.TCPConn).SetLinger(0)
	case "cut":
		io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 5000\r\n\r\npartial")
	}
}
