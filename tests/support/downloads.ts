/** Gives `use` an environment in which the runtime's download fails, whatever network there is. */
export async function withoutDownloads(use) {
  const proxy = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(null, { status: 403 }),
  );
  try {
    const address = `http://127.0.0.1:${proxy.addr.port}`;
    return await use({ HTTPS_PROXY: address, https_proxy: address });
  } finally {
    await proxy.shutdown();
  }
}
