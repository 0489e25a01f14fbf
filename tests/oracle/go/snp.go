package main

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/google/go-sev-guest/abi"
	pb "github.com/google/go-sev-guest/proto/sevsnp"
	"github.com/google/go-sev-guest/validate"
	"github.com/google/go-sev-guest/verify"
	"github.com/google/go-sev-guest/verify/trust"
)

// crlFile answers in place of AMD's service, which is asked for nothing but the CRL.
type crlFile string

func (path crlFile) Get(string) ([]byte, error) { return read(string(path)), nil }

// roots are loaded once for each question.
var roots map[string][]*trust.AMDRootCerts

// rootsOf trusts the question's chain, since the library embeds none for VLEKs.
func rootsOf(q question) map[string][]*trust.AMDRootCerts {
	certs := new(trust.ProductCerts)
	must(0, certs.Decode(read(q.Intermediate), read(q.Root)))
	product := strings.TrimPrefix(certs.Ark.Subject.CommonName, "ARK-")
	chain := []*trust.AMDRootCerts{{ProductLine: product, ProductCerts: certs}}
	// It calls Siena "Unknown".
	return map[string][]*trust.AMDRootCerts{product: chain, "Unknown": chain}
}

func judgeSNP(evidence []byte, q question) (fields, error) {
	report, err := abi.ReportToProto(evidence)
	if err != nil {
		return nil, err
	}
	found := fields{
		"version":           report.Version,
		"guest_svn":         report.GuestSvn,
		"policy":            fmt.Sprintf("%016x", report.Policy),
		"vmpl":              report.Vmpl,
		"platform_info":     fmt.Sprintf("%016x", report.PlatformInfo),
		"report_data":       hex.EncodeToString(report.ReportData),
		"measurement":       hex.EncodeToString(report.Measurement),
		"host_data":         hex.EncodeToString(report.HostData),
		"id_key_digest":     hex.EncodeToString(report.IdKeyDigest),
		"author_key_digest": hex.EncodeToString(report.AuthorKeyDigest),
		"report_id":         hex.EncodeToString(report.ReportId),
		"chip_id":           hex.EncodeToString(report.ChipId),
		"firmware": fmt.Sprintf("%d.%d.%d",
			report.CurrentMajor, report.CurrentMinor, report.CurrentBuild),
	}

	// The library takes the kind of leaf that the report names.
	leaf := read(q.Leaf)
	attestation := &pb.Attestation{
		Report:           report,
		CertificateChain: &pb.CertificateChain{VcekCert: leaf, VlekCert: leaf},
	}
	if roots == nil {
		roots = rootsOf(q)
	}
	err = verify.SnpAttestation(attestation, &verify.Options{
		TrustedRoots:        roots,
		DisableCertFetching: true,
		CheckRevocations:    q.CRL != "",
		Getter:              crlFile(q.CRL),
		Now:                 q.At,
	})
	if err != nil {
		return found, err
	}
	var hostData []byte
	if q.HostData != "" {
		hostData = must(hex.DecodeString(q.HostData))
	}
	// What `verbatim verify` asks by default: VMPL 0, no debugging and no migration agent.
	return found, validate.SnpAttestation(attestation, &validate.Options{
		GuestPolicy:               abi.SnpPolicy{SMT: true},
		HostData:                  hostData,
		VMPL:                      new(int),
		PermitProvisionalFirmware: true,
	})
}
