package web

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
	"golang.org/x/time/rate"
)

// Certificates says where the port's certificates come from: two files, an ACME authority, or nowhere.
type Certificates struct {
	CertFile, KeyFile string

	Domains []string
	// Authority is the URL of an ACME directory. It has no default here, so that no test can reach a real one.
	Authority string
	// Email, if set, is where the authority may send warnings.
	Email string
	// Client, if set, makes the requests to the authority.
	Client *http.Client
}

// TLS returns the configuration for these certificates, or nil for none. Automatic ones are kept in cache.
func (c Certificates) TLS(cache string, log *slog.Logger) (*tls.Config, error) {
	switch {
	case (c.CertFile == "") != (c.KeyFile == ""):
		return nil, errors.New("--tls-cert and --tls-key go together; give both")
	case c.CertFile != "" && len(c.Domains) > 0:
		return nil, errors.New("--domain gets its own certificates; leave out either that or --tls-cert")
	case c.CertFile != "":
		pair := &keyPair{certFile: c.CertFile, keyFile: c.KeyFile, log: log}
		if err := pair.refresh(); err != nil {
			return nil, err
		}
		return &tls.Config{GetCertificate: pair.get, NextProtos: []string{"http/1.1"}}, nil
	case len(c.Domains) > 0:
		return c.automatic(cache, log)
	}
	return nil, nil
}

func (c Certificates) automatic(cache string, log *slog.Logger) (*tls.Config, error) {
	if c.Authority == "" {
		return nil, errors.New("--domain needs a certificate authority; set --acme-directory")
	}
	for _, domain := range c.Domains {
		if !domainName.MatchString(domain) {
			return nil, fmt.Errorf("--domain takes a bare name such as play.example.com, not %q", domain)
		}
	}
	manager := &autocert.Manager{
		Prompt:     autocert.AcceptTOS,
		HostPolicy: autocert.HostWhitelist(c.Domains...),
		Cache:      autocert.DirCache(cache),
		Email:      c.Email,
		Client:     &acme.Client{DirectoryURL: c.Authority, HTTPClient: c.Client},
	}
	warning := &rate.Sometimes{Interval: time.Minute}
	get := func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := manager.GetCertificate(hello)
		if err != nil && slices.Contains(c.Domains, hello.ServerName) && !slices.Contains(hello.SupportedProtos, acme.ALPNProto) {
			warning.Do(func() {
				log.Error("cannot get a certificate; the domain's port 443 must lead here", "domain", hello.ServerName, "error", err)
			})
		}
		return certificate, err
	}
	return &tls.Config{GetCertificate: get, NextProtos: []string{"http/1.1", acme.ALPNProto}}, nil
}

var domainName = regexp.MustCompile(`^[\pL\pN-]+(\.[\pL\pN-]+)+$`)

// keyPair is a certificate that follows its files.
type keyPair struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	version string // of the files when they were last read
	current *tls.Certificate
}

func (p *keyPair) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.refresh(); err != nil {
		p.log.Warn("keeping the previous certificate", "error", err)
	}
	return p.current, nil
}

// refresh reads the files if they have changed. Looking costs far less than the handshake that asks.
func (p *keyPair) refresh() error {
	version := fileVersion(p.certFile) + " " + fileVersion(p.keyFile)
	if version == p.version {
		return nil
	}
	p.version = version
	certificate, err := tls.LoadX509KeyPair(p.certFile, p.keyFile)
	if err != nil {
		return fmt.Errorf("%s and %s must be a certificate chain and its key, both in PEM: %w", p.certFile, p.keyFile, err)
	}
	p.current = &certificate
	return nil
}

func fileVersion(name string) string {
	info, err := os.Stat(name)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.ModTime().UnixNano(), info.Size(), info.Mode())
}
