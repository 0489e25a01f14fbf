package main

import (
	"encoding/hex"
	"fmt"
	"net/url"
	"path"
	"path/filepath"

	"github.com/google/go-tdx-guest/abi"
	pb "github.com/google/go-tdx-guest/proto/tdx"
	"github.com/google/go-tdx-guest/verify"
)

// collateralFolder answers in place of Intel's services.
type collateralFolder string

func (folder collateralFolder) Get(address string) (map[string][]string, []byte, error) {
	file := func(name string) []byte { return read(filepath.Join(string(folder), name)) }
	chain := func(name string) []string { return []string{url.QueryEscape(string(file(name)))} }
	names := map[string]string{
		"tcb":                "tcb_info.json",
		"identity":           "qe_identity.json",
		"pckcrl":             "pck_crl.der",
		"IntelSGXRootCA.der": "root_ca_crl.der",
	}
	return map[string][]string{
		"Tcb-Info-Issuer-Chain":             chain("tcb_signing_chain.pem"),
		"Sgx-Enclave-Identity-Issuer-Chain": chain("tcb_signing_chain.pem"),
		"Sgx-Pck-Crl-Issuer-Chain":          chain("pck_crl_issuer_chain.pem"),
	}, file(names[path.Base(must(url.Parse(address)).Path)]), nil
}

func judgeTDX(evidence []byte, q question) (fields, error) {
	parsed, err := abi.QuoteToProto(evidence)
	if err != nil {
		return nil, err
	}
	body := parsed.(*pb.QuoteV4).TdQuoteBody
	found := fields{}
	for name, value := range map[string][]byte{
		"tee_tcb_svn":     body.TeeTcbSvn,
		"mr_seam":         body.MrSeam,
		"mr_signer_seam":  body.MrSignerSeam,
		"seam_attributes": body.SeamAttributes,
		"td_attributes":   body.TdAttributes,
		"xfam":            body.Xfam,
		"mr_td":           body.MrTd,
		"mr_config_id":    body.MrConfigId,
		"mr_owner":        body.MrOwner,
		"mr_owner_config": body.MrOwnerConfig,
		"report_data":     body.ReportData,
	} {
		found[name] = hex.EncodeToString(value)
	}
	for index, value := range body.Rtmrs {
		found[fmt.Sprintf("rtmr%d", index)] = hex.EncodeToString(value)
	}
	return found, verify.TdxQuote(parsed, &verify.Options{
		GetCollateral:    q.Collateral != "",
		CheckRevocations: q.Collateral != "",
		Getter:           collateralFolder(q.Collateral),
		Now:              q.At,
	})
}
