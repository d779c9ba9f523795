package kube

import "testing"

func TestServiceOfNEG(t *testing.T) {
	for name, want := range map[string]string{
		"k8s1-6958b363-istio-system-istio-ingressgateway-80-6262bb6e": "istio-system/istio-ingressgateway:80",
		"k8s1-d5fe052f-default-weather-api-80-81f38065":               "default/weather-api:80",
		"k8s1-d5fe052f-e-default-weather-api-80-81f38065":             "default/weather-api:80",
		"k8s2-7kpbhpki-namespace-name-956p2p7x":                       "namespace/name:",
		"k8s1-d5fe052f-default-weather-80-81f38065":                   ":",
		"k8s1-": ":",
	} {
		if service, port, _ := ServiceOfNEG(name); service.Key()+":"+port != want {
			t.Errorf("%s: got %s:%s, want %s", name, service.Key(), port, want)
		}
	}
}
