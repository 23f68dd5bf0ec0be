package commandline

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// certificateLife is how long a certificate is used before its files are read again.
const certificateLife = time.Second

// ServerTLS serves the certificate in two PEM files, and follows their renewal.
func ServerTLS(certFile, keyFile string, logger *slog.Logger) (*tls.Config, error) {
	current, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("%w; give --tls-cert a PEM certificate and --tls-key its unencrypted PEM key", err)
	}
	var mu sync.Mutex
	read := time.Now()
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(read) > certificateLife {
			read = time.Now()
			// A renewal replaces the two files one after the other.
			if renewed, err := tls.LoadX509KeyPair(certFile, keyFile); err == nil {
				current = renewed
			} else {
				logger.Warn("cannot load --tls-cert and --tls-key; keeping the last good certificate", "error", err)
			}
		}
		certificate := current
		return &certificate, nil
	}}, nil
}
