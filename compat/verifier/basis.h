#pragma once

#include "verifier/trust_material.h"
