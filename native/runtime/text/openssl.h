#pragma once

#include <cstddef>

// Node.js exports its OpenSSL to addons, but the Node-API headers leave it out. These signatures are stable, and use
// only opaque types.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
struct EVP_MD;
struct EVP_MD_CTX;

EVP_MD* EVP_MD_fetch(void* library, const char* algorithm, const char* properties);
void EVP_MD_free(EVP_MD* algorithm);
EVP_MD_CTX* EVP_MD_CTX_new();
void EVP_MD_CTX_free(EVP_MD_CTX* context);
int EVP_DigestInit_ex(EVP_MD_CTX* context, const EVP_MD* algorithm, void* engine);
int EVP_DigestUpdate(EVP_MD_CTX* context, const void* bytes, size_t length);
int EVP_DigestFinal_ex(EVP_MD_CTX* context, void* digest, unsigned* length);
int EVP_EncodeBlock(void* target, const void* bytes, int length);
int RAND_bytes(void* target, int length);
}
// NOLINTEND(readability-identifier-naming)
